#include "interop/nemo/import_nemo.h"

#include <filesystem>

#include "base/files.h"
#include "base/option_set.h"
#include "base/overwrite.h"
#include "base/strings.h"
#include "feat/fbank.h"
#include "interop/nemo/parakeet_weights.h"
#include "interop/nemo/sentencepiece_model.h"
#include "io/safetensors.h"
#include "model/quantization.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

constexpr char kImportedFrom[] = "imported from: ";

// In Hugging Face's cache, the folder is models--OWNER--NAME/snapshots/REVISION.
std::string NameOfSource(const std::string &path) {
  std::error_code ignored;
  const fs::path whole = IsDirectory(path) ? fs::canonical(path, ignored) : fs::path(path);
  const std::string repository = whole.parent_path().parent_path().filename();
  return Quoted(StartsWith(repository, "models--")
                    ? Renamed(repository, {{"models--", ""}, {"--", "/"}})
                    : whole.filename().native());
}

std::string LicenceInWords(const std::string &identifier) {
  if (identifier.empty())
    return "not stated by the source; NVIDIA's own Parakeet models are under CC BY 4.0";
  return identifier == "cc-by-4.0" ? "CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/)"
                                   : Quoted(identifier);
}

Model ConvertSource(const std::string &path, const NemoImportOptions &options) {
  const ParakeetSource source =
      IsDirectory(path) ? OpenTransformersFolder(path) : OpenNemoFile(path);
  const Fbank trial(source.features.fbank);
  const Tokenizer tokenizer =
      Tokenizer::FromSerialized(WithBlankFirst(source.sentencepiece), "Its tokeniser");
  if (tokenizer.VocabSize() != source.network.vocab_size)
    JEBENA_ERROR << "With blank, its tokeniser has " << tokenizer.VocabSize()
                 << " tokens, but its network " << source.network.vocab_size << ".";
  const std::string name = NameOfSource(path);
  Model model{source.features,
              {{"per-feature"}, {}, {}},
              ConvertParakeet(source, options.output.IsInt8()),
              tokenizer,
              kImportedFrom + name + "\n"};
  model.credit = options.credit.empty()
                     ? "the makers of " + name + ", a model of NVIDIA's Parakeet family"
                     : options.credit;
  model.licence = options.licence.empty() ? LicenceInWords(source.licence) : options.licence;
  return model;
}

}  // namespace

void ModelOutputOptions::Register(OptionSet *options) {
  options->RegisterChoice("precision", &precision, std::vector<std::string>{"float32", "int8"},
                          "int8 is a quarter of the size and faster on a CPU");
}

void NemoImportOptions::Register(OptionSet *options) {
  output.Register(options);
  options->Register("credit", &credit, "Who made the model; by default the source's name");
  options->Register("licence", &licence, "Its terms; by default those in the source's README.md");
}

Model ImportNemo(const std::string &path, const NemoImportOptions &options) {
  if (!FileExists(path)) JEBENA_ERROR << path << " does not exist.";
  try {
    return ConvertSource(path, options);
  } catch (const Error &error) {
    JEBENA_ERROR << "Cannot import " << path << ". " << error.what();
  }
}

void ImportNemoToFile(const std::string &path, const std::string &model_path,
                      const NemoImportOptions &options) {
  if (fs::is_regular_file(model_path) && !OverwriteOptions::Global().overwrite &&
      StoredOrigin(model_path) != kImportedFrom + NameOfSource(path))
    JEBENA_ERROR << model_path << " exists, and is no earlier import of " << path
                 << ". Give another name, or --overwrite.";
  const Model model = ImportNemo(path, options);
  model.Save(model_path);
  JEBENA_LOG << "Wrote " << model_path << ", with " << model.network.NumParameters()
             << " parameters in " << DescribeWeights(model.network) << ".";
}

std::string StoredOrigin(const std::string &path) {
  const OutputInspection inspection;
  try {
    const std::string summary =
        SafetensorsReader(path, /*releases_floats=*/true).Metadata("training");
    return summary.substr(0, summary.find('\n'));
  } catch (const Error &) {
    return "";
  }
}

}  // namespace jebena
