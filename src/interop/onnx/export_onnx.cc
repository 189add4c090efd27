#include "interop/onnx/export_onnx.h"

#include <map>
#include <memory>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/option_set.h"
#include "base/output.h"
#include "base/overwrite.h"
#include "base/strings.h"
#include "interop/onnx/encoder_graph.h"
#include "interop/onnx/head_graphs.h"
#include "interop/onnx/input_graph.h"
#include "text/token_list.h"

namespace jebena {
namespace {

constexpr char kTokensFile[] = "tokens.txt";

Model LoadWithFeatures(const std::string &path, const std::string &feature_config) {
  if (IsDirectory(path))
    JEBENA_ERROR << path << " is a directory. Name a model file, such as final.safetensors.";
  Model model = Model::Load(path, CpuDevice());
  if (!feature_config.empty()) {
    const FeatureConfig given = FeatureConfig::Read(feature_config);
    if (model.features ? given != *model.features : given.Dim() != model.FeatureDim())
      JEBENA_ERROR << feature_config << " describes other features than " << path
                   << " was trained on. asr-info shows the model's.";
    model.features = given;
  }
  if (!model.features)
    JEBENA_ERROR << path << " was trained on stored features of unknown origin. Give their "
                 << "settings with --feature-config=FILE.";
  return model;
}

bool ChoosesCtc(const Network &network, Head head) {
  const NetworkConfig &config = network.config;
  const bool is_ctc = head == Head::kAuto ? !config.has_transducer : head == Head::kCtc;
  if (!(is_ctc ? config.has_ctc : config.has_transducer))
    JEBENA_ERROR << "The model has no " << (is_ctc ? "CTC" : "transducer")
                 << " head. Leave --head out.";
  if (is_ctc && network.bigram)
    JEBENA_ERROR << "This head was trained with MMI, and its scores need a bigram that sherpa-onnx "
                 << "would not add. "
                 << (config.has_transducer ? "Leave --head out."
                                           : "Train with --objective=pruned-transducer or ctc.");
  if (!is_ctc && !config.transducer.IsStateless())
    JEBENA_ERROR << "A transducer with an LSTM, such as Parakeet, cannot be exported. Train one "
                 << "without --init, with --objective=pruned-transducer.";
  return is_ctc;
}

void CheckCanStream(const Model &model) {
  if (model.transform.options.NeedsWholeUtterance() || model.features.value().fbank.subtract_mean)
    JEBENA_ERROR << "The model subtracts the mean of a whole utterance, which a stream does not "
                 << "know. Give --offline, or train with --cmvn=global and no --subtract-mean.";
}

std::string TokensText(const Tokenizer &tokenizer) {
  std::vector<std::string> pieces(tokenizer.VocabSize());
  for (Index id = 0; id < Size(pieces); ++id) pieces[id] = tokenizer.Piece(id);
  return TokenListText(pieces);
}

// Both heads of a model may share a folder, and so its tokens.
void CheckSharesTokens(const std::string &dir, const std::string &other_head,
                       const std::string &tokens) {
  const OutputInspection inspection;
  const std::string path = dir + "/" + kTokensFile;
  if (FileExists(dir + "/" + other_head) && FileExists(path) && ReadFile(path) != tokens)
    JEBENA_ERROR << dir << " has the " << other_head
                 << " of a model with other tokens, which a new " << kTokensFile
                 << " would break. Choose another folder.";
}

void WriteTogether(const std::string &dir, const std::map<std::string, std::string> &files) {
  MakeDirectories(dir);
  std::vector<std::unique_ptr<Output>> outputs;
  for (const auto &[name, bytes] : files) {
    const FileKind kind = name == kTokensFile ? FileKind::kSymbols : FileKind::kOtherBinary;
    outputs.emplace_back(new Output(Output::ToPath(dir + "/" + name, kind)));
    outputs.back()->Write(bytes);
    outputs.back()->Finish();
  }
  for (const std::unique_ptr<Output> &output : outputs) output->Close();
}

void LogHowToLoad(const to_onnx::OnnxFile &encoder, const std::string &dir, bool is_ctc,
                  bool any_band) {
  const auto setting = [&](const std::string &key) { return key + "=" + encoder.metadata.at(key); };
  const bool streams = encoder.metadata.count("T") > 0;
  const char *ctc_kind = streams ? "zipformer2_ctc" : "zipformer_ctc";
  JEBENA_LOG << "Wrote " << dir << ". Load it in sherpa-onnx's "
             << (streams ? "OnlineRecognizer" : "OfflineRecognizer") << " as a "
             << (is_ctc ? ctc_kind : "transducer") << ", with "
             << (any_band ? setting("low_freq") + ", " + setting("high_freq") + ", " : "")
             << setting("sample_rate") << " and " << setting("feature_dim") << ".";
  if (streams)
    JEBENA_LOG << "End each stream with " << std::stod(encoder.metadata.at("T")) / 100
               << " s of silence, since sherpa-onnx decodes only whole chunks.";
}

}  // namespace

void OnnxExportOptions::Register(OptionSet *options) {
  RegisterHead(options, &head, "The output to export; auto is the transducer if the model has one");
  options->Register("offline", &offline,
                    "Export a causal model for whole utterances, rather than for streams");
  chunks.Register(options);
  options->Register("any-band", &any_band,
                    "Allow a filterbank with another --low-freq or --high-freq than sherpa-onnx's; "
                    "the application must then set them");
  options->Register("feature-config", &feature_config,
                    "A feats.conf, for a model trained on stored features of unknown origin");
}

void ExportOnnx(const std::string &model_path, const std::string &dir,
                const OnnxExportOptions &options) {
  const Model model = LoadWithFeatures(model_path, options.feature_config);
  const Network &network = model.network;
  const bool is_ctc = ChoosesCtc(network, options.head);
  const bool streams = network.config.architecture.causal && !options.offline;
  to_onnx::CheckFeatures(model.features.value(), options.any_band);
  if (streams) CheckCanStream(model);

  std::map<std::string, std::string> files{{kTokensFile, TokensText(model.tokenizer)}};
  CheckSharesTokens(dir, is_ctc ? "encoder.onnx" : "model.onnx", files[kTokensFile]);
  const to_onnx::OnnxFile encoder =
      streams ? to_onnx::StreamingEncoderFile(model, is_ctc, options.chunks)
              : to_onnx::OfflineEncoderFile(model, is_ctc);
  files[is_ctc ? "model.onnx" : "encoder.onnx"] = encoder.Serialize();
  if (!is_ctc) {
    files["decoder.onnx"] = to_onnx::DecoderFile(network).Serialize();
    files["joiner.onnx"] = to_onnx::JoinerFile(network).Serialize();
  }
  WriteTogether(dir, files);
  LogHowToLoad(encoder, dir, is_ctc, options.any_band);
}

}  // namespace jebena
