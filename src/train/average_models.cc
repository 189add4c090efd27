#include "train/average_models.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <tuple>
#include <utility>

#include "base/counted.h"
#include "base/files.h"
#include "base/option_range.h"
#include "base/option_set.h"
#include "base/overwrite.h"
#include "base/strings.h"
#include "model/heard_noise.h"
#include "model/tensor_file.h"
#include "train/checkpoint_files.h"
#include "train/init/float_model.h"

namespace jebena {
namespace {

using Files = std::map<Index, std::string>;  // By epoch or step.

constexpr char kSummaryStart[] = "average of: ";

// Files whose tensors prefix + NAME are averaged, into a copy of the model `pattern`.
struct Terms {
  std::vector<std::string> paths;
  std::string pattern;
  std::string prefix{};
};

std::string NumbersOf(const Files &files) {
  std::vector<std::string> numbers;
  for (const auto &[number, path] : files) numbers.push_back(std::to_string(number));
  return Join(numbers, ", ");
}

std::vector<std::string> PathsBetween(const Files &files, Index first, Index last) {
  std::vector<std::string> paths;
  for (const auto &[number, path] : files) {
    if (number >= first && number <= last) paths.push_back(path);
  }
  return paths;
}

std::pair<Index, Index> ParseRange(const char *option, const std::string &text) {
  const std::size_t dash = text.find('-');
  const Index first = ParseNumber<Index>(text.substr(0, dash)).value_or(-1);
  const Index last =
      dash == std::string::npos ? first : ParseNumber<Index>(text.substr(dash + 1)).value_or(-1);
  if (first < 0 || last < first)
    JEBENA_ERROR << "--" << option << " must be a number, or FIRST-LAST in rising order, but is "
                 << Quoted(text) << ".";
  return {first, last};
}

Terms ChooseEpochs(const std::string &directory, const AverageOptions &options) {
  const Files epochs = NumberedFiles(directory, "epoch");
  if (epochs.empty())
    JEBENA_ERROR << directory << " has no epoch-N.safetensors, which asr-train writes at the end "
                 << "of each epoch. --steps averages checkpoints.";
  Index first = epochs.begin()->first, last = epochs.rbegin()->first;
  if (!options.epochs.empty()) std::tie(first, last) = ParseRange("epochs", options.epochs);
  if (options.last > 0) first = last - options.last + 1;
  const std::vector<std::string> paths = PathsBetween(epochs, first, last);
  if ((options.last > 0 || !options.epochs.empty()) && Size(paths) - 1 != last - first)
    JEBENA_ERROR << directory << " lacks some of the epochs asked for. It has " << NumbersOf(epochs)
                 << "; --keep-epochs of asr-train keeps more.";
  return {paths, paths.back()};
}

Terms ChooseCheckpoints(const std::string &directory, const std::string &range) {
  const auto [first, last] = ParseRange("steps", range);
  Files steps = NumberedFiles(directory, "checkpoint");
  if (const std::string latest = directory + kCheckpointName; FileExists(latest)) {
    const std::vector<Index> position = SafetensorsReader(latest).Read<Index>("position");
    if (position.empty()) JEBENA_ERROR << latest << " is damaged: it has no step.";
    steps[position[0]] = latest;
  }
  Terms terms{PathsBetween(steps, first, last), directory + kFinalModelName, "model/"};
  if (terms.paths.empty())
    JEBENA_ERROR << directory << " has no checkpoint within --steps=" << range << "."
                 << (steps.empty() ? "" : " It has those of steps " + NumbersOf(steps) + ".");
  if (const Files epochs = NumberedFiles(directory, "epoch"); !epochs.empty())
    terms.pattern = epochs.rbegin()->second;
  if (!FileExists(terms.pattern))
    JEBENA_ERROR << directory << " has no model yet, from which to take the tokeniser and the "
                 << "settings. Wait for the first epoch to end, or stop it with --max-steps.";
  return terms;
}

// The first line in which two texts differ, as "A against B"; empty if they are the same.
std::string Difference(const std::string &a, const std::string &b) {
  const std::vector<std::string> these = Split(a, '\n'), those = Split(b, '\n');
  const auto [one, other] = std::mismatch(these.begin(), these.end(), those.begin(), those.end());
  if (one == these.end() && other == those.end()) return "";
  return (one == these.end() ? "nothing" : *one) + " against " +
         (other == those.end() ? "nothing" : *other);
}

std::string Difference(const FloatModel &a, const FloatModel &b) {
  if (a.model.tokenizer.Serialized() != b.model.tokenizer.Serialized()) return "their tokenisers";
  // Not as stored, since a later format version may list more options.
  std::string difference =
      Difference(a.model.network.config.ToText(), b.model.network.config.ToText());
  if (!difference.empty()) return "their architectures: " + difference;
  difference = Difference(a.file.Metadata("input_transform"), b.file.Metadata("input_transform"));
  if (!difference.empty()) return "their input transforms: " + difference;
  if (a.model.features != b.model.features) return "their feature settings";
  if (a.model.transform.mean != b.model.transform.mean ||
      a.model.transform.deviation != b.model.transform.deviation)
    return "their feature statistics, so they do not come from one run";
  if (a.model.network.bigram.has_value() != b.model.network.bigram.has_value())
    return "their objectives: only one was trained with MMI";
  return "";
}

// If the user forgot the output, the last input model would be overwritten.
void CheckOutputIsFree(const std::string &output, bool is_ambiguous) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(output, ignored) || OverwriteOptions::Global().overwrite)
    return;
  const OutputInspection inspection;
  std::string summary;
  try {
    const SafetensorsReader file(output);
    if (file.Metadata().count("training") > 0) summary = file.Metadata("training");
  } catch (const Error &) {
    summary.clear();  // It is no model, and so no earlier average.
  }
  const bool is_final = std::filesystem::path(output).filename() == "final.safetensors";
  if (!StartsWith(summary, kSummaryStart) && (is_ambiguous || !is_final))
    JEBENA_ERROR << "The last argument is the output, but " << output
                 << " exists and is no earlier average. Add a new name, or give --overwrite.";
}

// A checkpoint lacks the frozen parameters, which `model` has.
ParameterSource CheckpointParameters(const std::string &path, const std::string &prefix,
                                     const SafetensorsReader &model) {
  const SafetensorsReader file(path);
  return [=](ParameterRequest request) {
    if (file.Has(prefix + request.name + ".lora_up"))
      JEBENA_ERROR << path << " holds adapters, not weights. Train with --keep-epochs=N, and "
                   << "average the epochs.";
    if (!file.Has(prefix + request.name)) return StoredParameters(model)(request);
    request.name = prefix + request.name;
    return StoredParameters(file)(request);
  };
}

Terms ChooseTerms(const std::vector<std::string> &inputs, const AverageOptions &options) {
  CheckOptionRange("last", static_cast<double>(options.last), 0, 1e9);
  const int num_choices =
      int{!options.epochs.empty()} + int{!options.steps.empty()} + int{options.last > 0};
  if (num_choices > 1) JEBENA_ERROR << "Give only one of --epochs, --last and --steps.";
  if (Size(inputs) == 1 && IsDirectory(inputs[0]))
    return options.steps.empty() ? ChooseEpochs(inputs[0], options)
                                 : ChooseCheckpoints(inputs[0], options.steps);
  if (num_choices > 0)
    JEBENA_ERROR << "--epochs, --last and --steps choose from one experiment directory, which "
                 << Join(inputs) << " is not.";
  return {inputs, inputs.back()};
}

}  // namespace

void AverageOptions::Register(OptionSet *options) {
  options->Register("epochs", &epochs,
                    "The models of epochs FIRST-LAST; by default all that are kept");
  options->Register("last", &last, "The models of the last so many epochs");
  options->Register("steps", &steps, "The checkpoints that are kept of steps FIRST-LAST");
}

void AverageModels(const std::vector<std::string> &inputs, const AverageOptions &options,
                   const std::string &output) {
  const Terms terms = ChooseTerms(inputs, options);
  CheckOutputIsFree(output, /*is_ambiguous=*/!IsDirectory(inputs[0]));
  const FloatModel pattern(terms.pattern);
  std::vector<ParameterSource> sources;
  std::vector<std::string> names;
  for (const std::string &path : terms.paths) {
    if (terms.prefix.empty()) {
      const std::string difference = Difference(FloatModel(path), pattern);
      if (!difference.empty())
        JEBENA_ERROR << "Cannot average " << path << " and " << terms.pattern << ". They differ in "
                     << difference << ".";
    }
    sources.push_back(terms.prefix.empty()
                          ? StoredParameters(SafetensorsReader(path))
                          : CheckpointParameters(path, terms.prefix, pattern.file));
    names.push_back(Quoted(std::filesystem::path(path).filename().native()));
  }

  Model model = Model::Load(terms.pattern, CpuDevice());
  for (const auto &[name, tensor] : model.network.store.parameters) {
    std::vector<double> mean(tensor.NumElements());
    for (const ParameterSource &source : sources) {
      const std::vector<float> values = source({name, "", tensor.GetShape(), {}});
      for (Index i = 0; i < Size(mean); ++i) mean[i] += values[i];
    }
    for (double &value : mean) value /= static_cast<double>(sources.size());
    tensor.Upload(std::vector<float>(mean.begin(), mean.end()));
  }
  model.training_summary =
      kSummaryStart + Join(names, ", ") + "\n" + (HasHeardNoise(model) ? kHeardNoiseLine : "");
  model.Save(output);
  JEBENA_LOG << "Wrote " << output << ", the mean of " << Counted(Size(names), "file") << ": "
             << Join(names, ", ") << ".";
}

}  // namespace jebena
