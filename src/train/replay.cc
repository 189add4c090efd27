#include "train/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "base/files.h"
#include "base/option_set.h"
#include "base/strings.h"
#include "model/tensor_file.h"
#include "train/checkpoint.h"
#include "train/divergence.h"
#include "train/init/freeze.h"
#include "train/init/transfer.h"
#include "train/steps.h"
#include "train/teacher/encoder_targets.h"

namespace jebena {
namespace {

constexpr FileFormat kStepFormat{"jebena-step", 1};

std::string FieldName(Index utterance, const char *field) {
  return std::to_string(utterance) + "." + field;
}

Matrix ReadSavedMatrix(const SafetensorsReader &file, const std::string &name) {
  const std::vector<Index> &shape = file.Shape(name);
  if (shape.size() != 2) JEBENA_ERROR << "Its tensor " << name << " is no matrix.";
  const std::vector<float> values = file.Read<float>(name);
  Matrix matrix(shape[0], shape[1]);
  std::copy(values.begin(), values.end(), matrix.Data());
  return matrix;
}

std::vector<Batch> ReadParts(const SafetensorsReader &file, Index dim,
                             const Supervision &supervision) {
  const std::vector<Index> starts =
      file.Has("part_starts") ? file.Read<Index>("part_starts") : std::vector<Index>();
  std::vector<Batch> parts;
  for (Index u = 0; file.Has(FieldName(u, "id")); ++u) {
    if (u == 0 || std::count(starts.begin(), starts.end(), u) > 0) parts.emplace_back();
    Batch &batch = parts.back();
    const std::vector<Index> &shape = file.Shape(FieldName(u, "features"));
    if (shape.size() != 2 || shape[1] != dim)
      JEBENA_ERROR << "Its features have the shape " << ShapeText(shape) << ".";
    batch.features.push_back(ReadSavedMatrix(file, FieldName(u, "features")));
    if (const std::string name = FieldName(u, "teacher"); file.Has(name))
      batch.teacher_targets.push_back(ReadSavedMatrix(file, name));
    batch.ids.push_back(ReadBytes(file, FieldName(u, "id")));
    batch.transcripts.push_back(file.Read<Index>(FieldName(u, "tokens")));
    if (supervision.HasLexicon())
      batch.spellings.push_back(supervision.Spellings(ReadBytes(file, FieldName(u, "text"))));
  }
  return parts;
}

TrainOptions ReadOptions(const SafetensorsReader &file, const GivenOptions &given) {
  TrainOptions options;
  OptionSet saved;
  options.Register(&saved);
  saved.ReadConfigText(ReadBytes(file, "options"), "the options");
  options.device = given.Override(options).device;
  options.device.debug = true;
  options.Check();
  return options;
}

// A checkpoint lacks what is frozen, so that comes from the initial model.
ParameterSource ParametersForReplay(const TrainOptions &options, const Tokenizer &tokenizer) {
  if (FileExists(options.init))
    return TransferredParameters(FloatModel(options.init, /*allows_quantized=*/true), tokenizer,
                                 options);
  if (!options.init.empty())
    JEBENA_WARN << "There is no " << options.init << ", so any frozen parameters are random.";
  return FrozenParts(options).Apply(FreshNetworkParameters(options.seed, options.blank_bias));
}

void Replay(const SafetensorsReader &file, const GivenOptions &given) {
  const TrainOptions options = ReadOptions(file, given);
  const std::vector<Index> step = file.Read<Index>("step");
  if (step.size() != 1 || step[0] < 1) JEBENA_ERROR << "Its step is not a count.";
  const Tokenizer tokenizer =
      Tokenizer::FromSerialized(ReadBytes(file, "tokenizer.model"), "its tokeniser");
  Network network(options.device.Open(),
                  NetworkConfig::Parse(file.Metadata("network"), "its architecture"),
                  ParametersForReplay(options, tokenizer));
  if (const std::string name = FieldName(0, "teacher"); file.Has(name))
    AddTeacherProjection(ReadSavedMatrix(file, name).NumCols(), options.seed, &network);
  const TrainingState state(network, options.optimizer);
  const std::string checkpoint =
      std::filesystem::absolute(file.Path()).parent_path().string() + kCheckpointName;
  if (FileExists(checkpoint)) state.LoadNetwork(checkpoint);

  const Supervision supervision(tokenizer, options.lexicon, options.den_graph);
  if (options.objective.HasMmi()) network.bigram = ReadBigram(file, network.config);
  const std::optional<Denominator> denominator = DenominatorFor(network, supervision);
  const std::vector<Batch> parts = ReadParts(
      file, options.keep_frozen_output ? network.encoder->OutputDim() : network.config.InputDim(),
      supervision);
  JEBENA_LOG << "Replaying step " << step[0] << " on " << network.GetDevice().Name() << " with "
             << (FileExists(checkpoint)     ? checkpoint
                 : FileExists(options.init) ? options.init
                                            : "fresh parameters")
             << ". It has " << DescribeParts(parts) << ".";

  const Denominator *graph = denominator ? &*denominator : nullptr;
  const std::string failure = FindFirstFailure(network, parts, options, step[0], graph);
  Losses losses;
  for (const PendingLosses &part : AccumulateGradients(network, parts, options, step[0], graph))
    losses += part.Await();
  const ClippingReport report = state.optimizer->Step(0);
  JEBENA_LOG << fmt::format("The step ran to its end: loss {:.4f}, gradient norm {:.4g}.",
                            losses.PerFrame(losses.total), report.norm);
  if (!failure.empty()) JEBENA_WARN << failure;
}

}  // namespace

std::string DescribeParts(const std::vector<Batch> &parts) {
  Index frames = 0, longest = 0, tokens = 0;
  std::vector<std::string> ids;
  for (const Batch &batch : parts) {
    for (Index u = 0; u < Size(batch.ids); ++u) {
      frames += batch.NumFrames(u);
      longest = std::max(longest, batch.NumFrames(u));
      tokens += Size(batch.transcripts[u]);
      ids.push_back(batch.ids[u]);
    }
  }
  return std::to_string(frames) + " frames (at most " + std::to_string(longest) + " in one) and " +
         std::to_string(tokens) + " tokens in the utterances " + Join(ids);
}

void SaveStep(const Model &model, const std::vector<Batch> &parts, const TrainOptions &options,
              Index step, const std::string &path) {
  SafetensorsWriter file;
  kStepFormat.Stamp(&file);
  file.SetMetadata("network", model.network.config.ToText());
  file.Add("step", {1}, std::vector{step});
  TrainOptions copy = options;
  OptionSet all_options;
  copy.Register(&all_options);
  AddBytes("options", all_options.ToConfigText(), &file);
  AddBytes("tokenizer.model", model.tokenizer.Serialized(), &file);
  if (model.network.bigram) AddBigram(*model.network.bigram, &file);
  std::vector<Index> starts;
  Index u = 0;
  std::deque<std::vector<Matrix>> computed;  // On the CPU, since the GPU may be what has failed.
  for (const Batch &batch : parts) {
    starts.push_back(u);
    if (!batch.deferred.empty())
      computed.push_back(ComputeDeferred(batch.deferred, CpuDevice()).Unpack());
    for (Index i = 0; i < Size(batch.ids); ++i, ++u) {
      const Matrix &features = batch.deferred.empty() ? batch.features[i] : computed.back()[i];
      AddBytes(FieldName(u, "id"), batch.ids[i], &file);
      AddBytes(FieldName(u, "text"), batch.texts[i], &file);
      file.Add(FieldName(u, "features"), {features.NumRows(), features.NumCols()}, features.Data());
      file.Add(FieldName(u, "tokens"), {Size(batch.transcripts[i])}, batch.transcripts[i].data());
      if (batch.teacher_targets.empty()) continue;
      const Matrix &targets = batch.teacher_targets[i];
      file.Add(FieldName(u, "teacher"), {targets.NumRows(), targets.NumCols()}, targets.Data());
    }
  }
  file.Add("part_starts", {Size(starts)}, starts);
  file.Write(path);
}

void ReplayStep(const std::string &path, const GivenOptions &given) {
  const SafetensorsReader file(path);
  kStepFormat.Check(file);
  try {
    Replay(file, given);
  } catch (const Error &error) {
    JEBENA_ERROR << "Replaying " << path << " failed. " << error.what();
  }
}

}  // namespace jebena
