#include "train/checkpoint.h"

#include "base/strings.h"
#include "device/device_options.h"
#include "model/tensor_file.h"

namespace jebena {
namespace {

constexpr FileFormat kCheckpointFormat{"jebena-checkpoint", 1};

// Only names that both have count, so that a later release may add options.
void CheckSameRun(const SafetensorsReader &file, const std::string &identity) {
  const auto now = ValuesByName(identity);
  std::vector<std::string> differences;
  for (const auto &[name, then] : ValuesByName(file.Metadata("identity"))) {
    const auto found = now.find(name);
    if (found != now.end() && found->second != then)
      differences.push_back(name + " was " + then + " and is now " + found->second);
  }
  if (!differences.empty())
    JEBENA_ERROR << file.Path() << " is from another run: " << Join(differences, "; ")
                 << ". Restore those, or train in another directory.";
}

std::optional<StepBudget> ReadBudget(const SafetensorsReader &file) {
  if (!file.Has("room")) return std::nullopt;
  const std::vector<Index> budget = file.Read<Index>("room");
  if (budget.size() != 3 || budget[2] <= 0)
    JEBENA_ERROR << file.Path() << " is damaged: its memory budget is not a size.";
  return StepBudget{budget[0], budget[1] != 0, budget[2]};
}

void ReadNetwork(const SafetensorsReader &file, const ParameterStore &store) {
  ReadTensors(file, "model/", store.Variables());
  ReadTensors(file, "regularizers/", store.training_state);
}

}  // namespace

std::map<std::string, std::string> ValuesByName(const std::string &lines) {
  std::map<std::string, std::string> values;
  for (const std::string &line : Split(lines, '\n'))
    if (const auto equals = line.find('='); equals != std::string::npos)
      values[line.substr(0, equals)] = line.substr(equals + 1);
  return values;
}

std::string PrecisionOfCheckpoint(const SafetensorsReader &file) {
  const auto stated = file.Metadata().find("precision");
  const bool is_lower =
      stated != file.Metadata().end() && (stated->second == "bf16" || stated->second == "tf32");
  return is_lower ? stated->second : "float32";
}

TrainingState::TrainingState(const Network &network, const OptimizerOptions &options)
    : store(network.store),
      optimizer(options.MakeOptimizer(network.TrainedParameters())),
      average(store.Variables()) {}

void TrainingState::Save(const std::string &path, const std::string &identity) const {
  SafetensorsWriter file;
  kCheckpointFormat.Stamp(&file);
  file.SetMetadata("identity", identity);
  file.SetMetadata("precision", PrecisionOf(store.parameters.front().tensor.GetDevice()));
  file.Add("position", {3}, std::vector<Index>{position.step, position.epoch, position.batch});
  if (budget)
    file.Add("room", {3},
             std::vector<Index>{budget->max_memory, Index{budget->is_gpu}, budget->bytes});
  const std::vector<NamedTensor> optimizer_state = optimizer->State(), means = average.State();
  LendTensors(store.Variables(), "model/", &file);
  LendTensors(store.training_state, "regularizers/", &file);
  LendTensors(optimizer_state, "optimizer/", &file);
  LendTensors(means, "average/", &file);
  file.Write(path);
}

void TrainingState::Load(const SafetensorsReader &file, const std::string &identity) {
  kCheckpointFormat.Check(file);
  CheckSameRun(file, identity);
  const std::vector<Index> counts = file.Read<Index>("position");
  if (counts.size() != 3 || counts[0] < 0 || counts[1] < 0 || counts[2] < 0)
    JEBENA_ERROR << file.Path() << " is damaged: its position is not three counts.";
  position = {counts[0], counts[1], counts[2]};
  budget = ReadBudget(file);
  ReadNetwork(file, store);
  const auto read = [&](const std::string &prefix, std::vector<NamedTensor> state) {
    ReadTensors(file, prefix, state);
    return state;
  };
  optimizer->Restore(read("optimizer/", optimizer->State()));
  average.Restore(read("average/", average.State()));
}

void TrainingState::LoadNetwork(const std::string &path) const {
  const SafetensorsReader file(path);
  kCheckpointFormat.Check(file);
  ReadNetwork(file, store);
}

}  // namespace jebena
