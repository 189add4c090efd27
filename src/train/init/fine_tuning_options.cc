#include "train/init/fine_tuning_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/option_set.h"
#include "base/strings.h"

namespace jebena {
namespace {

// The regularisers are at the end of their schedules, and the model can already align speech.
// docs/fine-tuning.md explains these.
constexpr char kFineTuningOptions[] = R"(
--batch-count-start=100000
--augment-from-step=0
--lr-batches=100000
--lr-epochs=100
--lr-warmup-steps=50
--lr-decay-from=0.5
--average-steps=20
--checkpoint-steps=500
--log-steps=50
)";

// Up to here, a model is taken to have been trained as --size=tiny is.
constexpr Index kMaxTinyParameters = 5000000;

// The options that the model fixes, as configuration text.
std::string FixedOptions(Architecture architecture, InputTransformOptions input) {
  OptionSet options;
  architecture.Register(&options, /*chosen_only=*/true);
  input.Register(&options);
  return options.ToConfigText();
}

// A list of equal values means the same as one.
std::string Simplified(const std::string &line) {
  const std::size_t start = line.find('=') + 1;
  const std::vector<std::string> values = Split(line.substr(start), ',');
  const bool are_equal =
      !values.empty() && std::count(values.begin(), values.end(), values[0]) == Size(values);
  return are_equal ? line.substr(0, start) + values[0] : line;
}

// The first option that the model has otherwise, as asked for and as the model has it; or nothing.
std::vector<std::string> FirstConflict(const Model &model, Architecture architecture,
                                       const InputTransformOptions &input) {
  const Architecture &own = model.network.config.architecture;
  if (!model.network.config.has_transducer) {
    architecture.decoder_dim = own.decoder_dim;
    architecture.joiner_dim = own.joiner_dim;
    architecture.context_size = own.context_size;
  }
  const std::vector<std::string> asked = Split(FixedOptions(architecture, input), '\n');
  const std::vector<std::string> fixed = Split(FixedOptions(own, model.transform.options), '\n');
  for (Index i = 0; i < std::min(Size(asked), Size(fixed)); ++i) {
    if (own.ShapesNoTensor(fixed[i].substr(0, fixed[i].find('=')))) continue;
    if (Simplified(asked[i]) != Simplified(fixed[i])) return {asked[i], fixed[i]};
  }
  return {};
}

// The model's architecture and transform, as `given` would have them if the defaults were those of
// `size`, or for "auto" the model's.
std::vector<std::string> FirstConflict(const Model &model, const std::string &size,
                                       const std::string &given) {
  TrainOptions options;
  options.architecture = model.network.config.architecture;
  options.input = model.transform.options;
  if (size != "auto") {
    const Architecture own = options.architecture;
    options.architecture = Architecture::OfSize(size);
    options.architecture.encoder = own.encoder;
    options.architecture.causal = own.causal;
  }
  options.Apply(given);
  return FirstConflict(model, options.architecture, options.input);
}

std::string ObjectiveOf(const Network &network) {
  std::vector<std::string> objectives;
  if (network.config.has_transducer) objectives.emplace_back("pruned-transducer");
  if (network.config.has_ctc) objectives.emplace_back(network.bigram ? "mmi" : "ctc");
  return Join(objectives, ",");
}

std::string Line(const char *name, double value) {
  return fmt::format("--{}={:.9g}\n", name, value);
}

}  // namespace

void CheckOptionsSuit(const Model &model, const std::string &path, const std::string &given) {
  TrainOptions asked;
  asked.Apply(given);
  if (const auto conflict = FirstConflict(model, "auto", given); !conflict.empty())
    JEBENA_ERROR << conflict[0] << " cannot go with --init: " << path << " has " << conflict[1]
                 << ", and decides the architecture and the input. Leave the option out.";
  if (const auto conflict = FirstConflict(model, asked.size, given); !conflict.empty())
    JEBENA_ERROR << "--size=" << asked.size << " cannot go with --init: it means " << conflict[0]
                 << ", but " << path << " has " << conflict[1] << ". Leave the option out.";
}

TrainOptions FineTuningOptions(const Model &model, bool has_new_tokens, double seconds,
                               const std::string &given) {
  const Network &network = model.network;
  const bool is_tiny = network.NumParameters() <= kMaxTinyParameters;
  const std::string base = is_tiny ? "\n--size=tiny\n" : "\n--size=medium\n";
  std::string defaults = FixedOptions(network.config.architecture, model.transform.options) +
                         kFineTuningOptions + "--objective=" + ObjectiveOf(network) + "\n";
  constexpr double kSecondsToHear = 10 * 3600;
  defaults += Line("num-epochs",
                   std::round(std::clamp(kSecondsToHear / std::max(seconds, 1.0), 10.0, 50.0)));
  if (is_tiny) defaults += "--decoder-dropout=0.5\n";
  // Only untrained outputs need the warm-ups.
  constexpr double kWarmupSteps = 100;
  defaults += Line("loss-warmup-steps", has_new_tokens || !network.transducer ? kWarmupSteps : 0);
  defaults += Line("ctc-warmup-steps", has_new_tokens || !network.ctc ? kWarmupSteps : 0);

  const bool uses_adam = TrainOptions::ForCorpus(seconds, defaults + given + base).optimizer.kind ==
                         OptimizerKind::kAdam;
  defaults += uses_adam ? Line("base-lr", is_tiny ? 1e-3 : 1e-4) + Line("lr-warmup-steps", 200)
                        : Line("base-lr", is_tiny ? 0.015 : 0.0045);
  TrainOptions options = TrainOptions::ForCorpus(seconds, defaults + given + base);
  options.long_run_dev_steps = 500;
  options.size = "auto";
  for (const char *size : {"tiny", "small", "medium", "large"}) {
    if (FirstConflict(model, size, "").empty()) options.size = size;
  }
  return options;
}

}  // namespace jebena
