#include "report/experiment.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "io/safetensors.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

// Links are kept, since a recipe's exp/ may be one to another disk, away from its data/.
fs::path AbsoluteFolder(const std::string &path) {
  return (fs::absolute(path) / "").lexically_normal().parent_path();
}

std::string ShortestDistinctName(const fs::path &folder, const std::vector<fs::path> &all) {
  const auto is_shared = [&](const std::string &name) {
    return std::any_of(all.begin(), all.end(), [&](const fs::path &other) {
      return other != folder && EndsWith(other.native(), "/" + name);
    });
  };
  fs::path name = folder.filename();
  for (fs::path above = folder.parent_path(); above.has_filename() && is_shared(name);
       above = above.parent_path())
    name = above.filename() / name;
  return name;
}

// For WORK/exp/CONFIG, as in a recipe; for WORK/exp; and for WORK/exp/CONFIG/lm.
std::vector<std::string> NearbyDataFolders(const fs::path &folder) {
  const fs::path parent = folder.parent_path();
  return {parent.parent_path() / "data", parent / "data",
          parent.parent_path().parent_path() / "data"};
}

// The scores and curves are worth a page without it, so a damaged file is only warned of.
Metadata ReadMetadata(const std::string &path) {
  if (!FileExists(path)) return {};
  try {
    return SafetensorsReader(path, /*releases_floats=*/true).Metadata();
  } catch (const Error &error) {
    JEBENA_WARN << error.what() << " Its settings are left out.";
    return {};
  }
}

// Older experiments have the final model's evaluation only in its summary of its training.
std::optional<FinalEvaluation> FinalEvaluationIn(const Metadata &model) {
  const auto summary = model.find("training");
  if (summary == model.end()) return std::nullopt;
  const auto field = [&](const std::string &label) -> std::string {
    for (const std::string &line : Split(summary->second, '\n')) {
      if (StartsWith(line, label)) return line.substr(label.size());
    }
    return "";
  };
  const Index step = ParseNumber<Index>(field("training steps: ")).value_or(0);
  const float dev_wer = ParseNumber<float>(field("dev WER: ")).value_or(NAN);
  if (step <= 0 || step > kMaxCount || !std::isfinite(dev_wer)) return std::nullopt;
  return FinalEvaluation{step, NAN, dev_wer};
}

Experiment ReadExperiment(const std::string &folder, const std::string &data) {
  const std::string metrics = folder + "/metrics.jsonl", model = folder + "/final.safetensors";
  Experiment experiment;
  experiment.has_metrics = FileExists(metrics);
  experiment.has_final_model = FileExists(model);
  experiment.decodes = FindDecodes(
      folder, data.empty() ? NearbyDataFolders(AbsoluteFolder(folder)) : std::vector{data});
  if (experiment.decodes.empty() && !experiment.has_metrics)
    JEBENA_ERROR << folder << " has neither metrics.jsonl nor a .hyp file. Give the folder "
                 << "that asr-train writes to, such as exp/CONFIG of a recipe.";

  if (experiment.has_metrics) experiment.history = ReadHistory(metrics);
  const Metadata model_metadata = ReadMetadata(model);
  if (!experiment.history.final_model)
    experiment.history.final_model = FinalEvaluationIn(model_metadata);
  experiment.settings = ReadSettings(folder, ReadMetadata(folder + "/checkpoint.safetensors"),
                                     model_metadata, experiment.decodes);
  return experiment;
}

}  // namespace

std::vector<Experiment> ReadExperiments(const std::vector<std::string> &folders,
                                        const std::string &data) {
  std::vector<fs::path> absolute;
  for (const std::string &folder : folders) {
    if (!IsDirectory(folder)) JEBENA_ERROR << "There is no folder " << folder << ".";
    for (Index i = 0; i < Size(absolute); ++i) {
      if (AreOneFile(folders[i], folder))
        JEBENA_ERROR << folders[i] << " and " << folder << " are one folder. Give it once.";
    }
    absolute.push_back(AbsoluteFolder(folder));
  }
  std::vector<Experiment> experiments;
  for (Index i = 0; i < Size(folders); ++i) {
    experiments.push_back(ReadExperiment(folders[i], data));
    experiments.back().name = ShortestDistinctName(absolute[i], absolute);
  }
  return experiments;
}

}  // namespace jebena
