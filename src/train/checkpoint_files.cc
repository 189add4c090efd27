#include "train/checkpoint_files.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "base/files.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr char kCheckpointStem[] = "checkpoint";

void Rename(const std::string &from, const std::string &to) {
  if (std::rename(from.c_str(), to.c_str()) == 0) return;
  const char *cause = std::strerror(errno);
  JEBENA_ERROR << "Cannot rename " << from << " to " << to << ": " << cause << ".";
}

}  // namespace

std::vector<std::string> CheckpointPaths(const std::string &directory) {
  std::vector<std::string> paths;
  for (const auto &[step, path] : NumberedFiles(directory, kCheckpointStem)) paths.push_back(path);
  if (FileExists(directory + kCheckpointName)) paths.push_back(directory + kCheckpointName);
  return {paths.rbegin(), paths.rend()};
}

std::string NumberedPath(const std::string &directory, const std::string &stem, Index number) {
  return directory + "/" + stem + "-" + std::to_string(number) + ".safetensors";
}

std::map<Index, std::string> NumberedFiles(const std::string &directory, const std::string &stem) {
  std::map<Index, std::string> files;
  std::error_code ignored;
  for (const auto &entry : std::filesystem::directory_iterator(directory, ignored)) {
    const std::string name = entry.path().stem();
    const Index number = ParseNumber<Index>(name.substr(name.rfind('-') + 1)).value_or(0);
    const std::string path = NumberedPath(directory, stem, number);
    if (path == directory + "/" + entry.path().filename().string()) files[number] = path;
  }
  return files;
}

void KeepNumberedFiles(const std::string &directory, const std::string &stem, Index last,
                       Index count) {
  const std::map<Index, std::string> files = NumberedFiles(directory, stem);
  for (auto file = files.rbegin(); file != files.rend(); ++file)
    if (file->first > last || count-- <= 0) std::remove(file->second.c_str());
}

bool IsOutputOfRun(const std::string &path, const std::string &directory) {
  std::vector<std::string> outputs = CheckpointPaths(directory);
  outputs.push_back(directory + kFinalModelName);
  for (const auto &[epoch, model] : NumberedFiles(directory, "epoch")) outputs.push_back(model);
  return std::any_of(outputs.begin(), outputs.end(),
                     [&](const std::string &output) { return AreOneFile(path, output); });
}

bool HasCheckpoint(const std::string &directory) { return !CheckpointPaths(directory).empty(); }

void LoadLatestCheckpoint(const std::string &directory, const std::string &identity,
                          TrainingState *state) {
  const std::vector<std::string> paths = CheckpointPaths(directory);
  std::vector<std::string> faults;
  for (const std::string &path : paths) {
    std::optional<SafetensorsReader> file;
    try {
      file.emplace(path);
    } catch (const MachineError &) {
      throw;  // The file may be whole.
    } catch (const Error &error) {
      faults.emplace_back(error.what());
      continue;
    }
    state->Load(*file, identity);
    for (Index i = 0; i < Size(faults); ++i) {
      JEBENA_WARN << faults[i] << " Falling back on " << path << ".";
      Rename(paths[i], paths[i] + ".damaged");
    }
    if (path != directory + kCheckpointName) Rename(path, directory + kCheckpointName);
    return;
  }
  JEBENA_ERROR << Join(faults) << " There is no earlier checkpoint to fall back on.";
}

void AddCheckpoint(const std::string &directory, const std::string &identity,
                   const TrainingState &state, Index previous_step, Index count) {
  const std::string latest = directory + kCheckpointName;
  const std::string fresh = NumberedPath(directory, kCheckpointStem, state.position.step);
  state.Save(fresh, identity);
  if (previous_step > 0 && FileExists(latest))
    Rename(latest, NumberedPath(directory, kCheckpointStem, previous_step));
  Rename(fresh, latest);
  KeepNumberedFiles(directory, kCheckpointStem, previous_step, count - 1);
}

}  // namespace jebena
