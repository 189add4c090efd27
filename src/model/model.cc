#include "model/model.h"

#include "base/files.h"
#include "base/option_set.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "model/tensor_file.h"
#include "model/training_only.h"

namespace jebena {
namespace {

constexpr FileFormat kModelFormat{"jebena-model", Model::kFormatVersion};

InputTransform ReadTransform(const SafetensorsReader &file) {
  InputTransform transform;
  OptionSet options;
  transform.options.Register(&options);
  options.ReadConfigText(file.Metadata("input_transform"), "its input transform");
  transform.options.Check();
  transform.mean = file.Read<float>("input_transform.mean");
  transform.deviation = file.Read<float>("input_transform.deviation");
  return transform;
}

void AddTransform(InputTransform transform, SafetensorsWriter *file) {
  OptionSet options;
  transform.options.Register(&options);
  file->SetMetadata("input_transform", options.ToConfigText());
  file->Add("input_transform.mean", {Size(transform.mean)}, transform.mean);
  file->Add("input_transform.deviation", {Size(transform.deviation)}, transform.deviation);
}

double ParseLongestUtterance(const std::string &text) {
  constexpr double kDay = 86400;
  const double seconds = ParseNumber<double>(text).value_or(-1);
  if (seconds >= 0 && seconds <= kDay) return seconds;
  JEBENA_ERROR << "Its longest utterance is " << Quoted(text) << ", but must be from 0 to " << kDay
               << " seconds.";
}

Model ReadModel(const SafetensorsReader &file, Device &device, const ParameterSource &parameters) {
  const auto optional_text = [&](const std::string &key) {
    return file.Metadata().count(key) > 0 ? std::optional(file.Metadata(key)) : std::nullopt;
  };
  Model model{std::nullopt, ReadTransform(file),
              Network(device, NetworkConfig::Parse(file.Metadata("network"), "its architecture"),
                      parameters),
              Tokenizer::FromSerialized(ReadBytes(file, "tokenizer.model"), "its tokeniser"),
              optional_text("training").value_or("")};
  model.credit = optional_text("credit").value_or("");
  model.licence = optional_text("licence").value_or("");
  if (const auto text = optional_text("features"))
    model.features = FeatureConfig::Parse(*text, "its feature settings");
  if (const auto text = optional_text("longest_utterance_seconds"))
    model.longest_utterance_seconds = ParseLongestUtterance(*text);

  const NetworkConfig &config = model.network.config;
  if (model.tokenizer.VocabSize() != config.vocab_size)
    JEBENA_ERROR << "Its tokeniser has " << model.tokenizer.VocabSize()
                 << " pieces, but its network " << config.vocab_size << ".";
  if (file.Has("bigram.unigram")) model.network.bigram = ReadBigram(file, config);
  const Index dim = model.features ? model.features->Dim() : model.FeatureDim();
  if (model.transform.OutputDim(dim) != config.InputDim())
    JEBENA_ERROR << "Its features have " << model.transform.OutputDim(dim)
                 << " columns, but its network takes " << config.InputDim() << ".";
  model.transform.Check(dim);
  return model;
}

Model LoadModel(const SafetensorsReader &file, Device &device, const ParameterSource &parameters) {
  const int version = kModelFormat.Check(file);
  try {
    Model model = ReadModel(file, device, parameters);
    model.format_version = version;
    model.is_from_quantized_file = IsQuantized(file);
    return model;
  } catch (const Error &error) {
    if (std::string_view(error.what()).find(file.Path()) != std::string_view::npos) throw;
    JEBENA_ERROR << "Cannot load the model " << file.Path() << ": " << error.what();
  }
}

// Users often give a published model as it is, or just its name.
SafetensorsReader OpenModelFile(const std::string &path, bool releases_floats = false) {
  constexpr char kImportFirst[] = "Make a model file of it first, with asr-import-nemo.";
  if (EndsWith(path, ".nemo")) JEBENA_ERROR << path << " is in NeMo's format. " << kImportFirst;
  if (FileExists(path + "/config.json"))
    JEBENA_ERROR << path << " is a folder in Transformers' layout. " << kImportFirst;
  if (!FileExists(path) && (StartsWith(path, "parakeet-") || StartsWith(path, "nvidia/")))
    JEBENA_ERROR << "There is no file " << path << ". asr-download makes one from a model's name.";
  SafetensorsReader file(path, releases_floats);
  if (const auto format = file.Metadata().find("format");
      format != file.Metadata().end() && format->second == "pt")
    JEBENA_ERROR << path << " is not a jebena-model file, but PyTorch's weights. If they are "
                 << "Parakeet's, give their folder to asr-import-nemo.";
  return file;
}

}  // namespace

Model Model::Load(const std::string &path, Device &device) {
  const SafetensorsReader file = OpenModelFile(path);
  return LoadModel(file, device, StoredParameters(file));
}

Model Model::LoadForInference(const std::string &path, const DeviceOptions &options) {
  SetNumThreads(options.num_threads);  // They also check the file.
  // Packing the weights as they load must not keep those in float32 in memory too.
  const SafetensorsReader file = OpenModelFile(
      path, /*releases_floats=*/options.precision == "int8" || options.precision == "bf16");
  DeviceOptions chosen = options;
  if (chosen.precision == "auto" && chosen.AllowsCpu() && IsQuantized(file))
    chosen.precision = "int8";
  Model model = LoadModel(file, chosen.OpenForInference(),
                          MappedParameters(file, chosen.precision == "int8"));
  model.mapped_file = file.File();
  return model;
}

void Model::Save(const std::string &path) const {
  SafetensorsWriter file;
  kModelFormat.Stamp(&file);
  file.SetMetadata("network", network.config.ToText());
  if (features) file.SetMetadata("features", features->ToText());
  file.SetMetadata("training", training_summary);
  if (!credit.empty()) file.SetMetadata("credit", credit);
  if (!licence.empty()) file.SetMetadata("licence", licence);
  if (longest_utterance_seconds > 0)
    file.SetMetadata("longest_utterance_seconds", NumberToText(longest_utterance_seconds));
  AddTransform(transform, &file);
  AddBytes("tokenizer.model", tokenizer.Serialized(), &file);
  for (const NamedTensor &parameter : network.store.parameters) {
    if (StartsWith(parameter.name, kTrainingOnlyPrefix)) continue;
    if (network.store.adapters.count(parameter.name) > 0) {
      AddTensors({{parameter.name, network.store.Merged(parameter)}}, "", &file);
    } else {
      LendTensors({parameter}, "", &file);
    }
  }
  if (network.bigram) AddBigram(*network.bigram, &file);
  file.Write(path, FileKind::kModel);
}

}  // namespace jebena
