#include "base/strings.h"
#include "interop/nemo/parakeet_source.h"
#include "interop/nemo/settings.h"
#include "interop/nemo/tar_archive.h"
#include "interop/torch/torch_file.h"

// An absent setting has the value that NeMo would give it.

namespace jebena {
namespace {

void CheckFamily(const Settings &config) {
  const std::string encoder = config.Find("encoder._target_").value_or("");
  const std::string decoder = config.Find("decoder._target_").value_or("");
  if (!EndsWith(encoder, ".ConformerEncoder") ||
      !(EndsWith(decoder, ".ConvASRDecoder") || EndsWith(decoder, ".RNNTDecoder"))) {
    const std::string target = config.Find("target").value_or("");
    JEBENA_ERROR << "It is a model of the class " << Quoted(target.substr(target.rfind('.') + 1))
                 << ". Only a FastConformer with a CTC, transducer or TDT head, such as Parakeet, "
                    "can be imported.";
  }
}

void ReadNemoEncoder(const Settings &config, ParakeetSource *source) {
  ConformerConfig &conformer = ChooseFastConformer(&source->network);
  if (config.Find("encoder.subsampling") != "dw_striding" ||
      config.Integer("encoder.subsampling_factor", 4) != 8)
    JEBENA_ERROR
        << "It is no FastConformer: its subsampling is not dw_striding with a factor of 8.";
  config.Expect("encoder.self_attention_model", {"rel_pos"});
  config.Expect("encoder.att_context_size", {"-1,-1"});
  config.Expect("encoder.causal_downsampling", {"false"});
  config.Expect("encoder.conv_context_size", {});
  config.Expect("encoder.reduction", {});
  config.Expect("encoder.conv_norm_type", {"batch_norm", "layer_norm"});
  if (config.Find("encoder.conv_norm_type") == "layer_norm") conformer.norm = NormKind::kLayer;
  conformer.dim = config.Integer("encoder.d_model");
  const Index channels = config.Integer("encoder.subsampling_conv_channels", -1);
  conformer.embed_channels.assign(2, channels == -1 ? conformer.dim : channels);
  conformer.num_layers = config.Integer("encoder.n_layers");
  conformer.feedforward_dim = conformer.dim * config.Integer("encoder.ff_expansion_factor", 4);
  conformer.num_heads = config.Integer("encoder.n_heads", 4);
  conformer.kernel_size = config.Integer("encoder.conv_kernel_size", 31);
  conformer.scales_input = config.Flag("encoder.xscaling", true);
  source->has_linear_biases = source->has_convolution_biases =
      config.Flag("encoder.use_bias", true);
}

void ReadNemoHeads(const Settings &config, ParakeetSource *source) {
  NetworkConfig &network = source->network;
  network.has_transducer = EndsWith(config.Text("decoder._target_"), ".RNNTDecoder");
  network.has_ctc = !network.has_transducer || config.Find("aux_ctc");
  source->blank =
      config.Integer(network.has_transducer ? "decoder.vocab_size" : "decoder.num_classes");
  network.vocab_size = source->blank + 1;
  if (!network.has_transducer) return;
  config.Expect("decoder.normalization_mode", {});
  config.Expect("decoder.blank_as_pad", {"true"});
  config.Expect("joint.jointnet.activation", {"relu"});
  network.architecture.decoder_dim = config.Integer("decoder.prednet.pred_hidden");
  network.architecture.joiner_dim = config.Integer("joint.jointnet.joint_hidden");
  network.transducer.lstm_layers = config.Integer("decoder.prednet.pred_rnn_layers");
  network.transducer.max_symbols = config.Integer("decoding.greedy.max_symbols", 10);
  if (config.Integer("joint.num_extra_outputs", 0) > 0)
    network.transducer.durations = config.Integers("decoding.durations");
}

void ReadNemoFeatures(const Settings &config, ParakeetSource *source) {
  const std::string at = "preprocessor.";
  source->network.num_bins = config.Integer(at + "features", 64);
  source->features = FeatureConfig::OfNemo(static_cast<int>(source->network.num_bins));
  FbankOptions &fbank = source->features.fbank;
  fbank.frames.sample_frequency = static_cast<float>(config.Integer(at + "sample_rate", 16000));
  fbank.frames.frame_length = static_cast<float>(1000 * config.Real(at + "window_size", 0.02));
  fbank.frames.frame_shift = static_cast<float>(1000 * config.Real(at + "window_stride", 0.01));
  fbank.frames.preemphasis_coefficient = static_cast<float>(config.Real(at + "preemph", 0.97));
  fbank.mel.low_freq = static_cast<float>(config.Real(at + "lowfreq", 0));
  fbank.mel.high_freq = static_cast<float>(config.Real(at + "highfreq", 0));
  fbank.log_offset = static_cast<float>(config.Real(at + "log_zero_guard_value", fbank.log_offset));
  fbank.Check();
  config.Expect(at + "n_fft", {NumberToText(fbank.frames.PaddedLength())});
  config.Expect(at + "window", {"hann"});
  config.Expect(at + "normalize", {"per_feature"});
  config.Expect(at + "log", {"true"});
  config.Expect(at + "log_zero_guard_type", {"add"});
  config.Expect(at + "frame_splicing", {"1"});
  config.Expect(at + "exact_pad", {"false"});
  config.Expect(at + "mag_power", {"2", "2.0"});
  config.Expect(at + "mel_norm", {"slaney"});
}

struct NemoWeights {
  explicit NemoWeights(std::shared_ptr<const TarArchive> tar)
      : archive(std::move(tar)), file(archive->Get("model_weights.ckpt")) {}

  std::shared_ptr<const TarArchive> archive;
  TorchFile file;
  StateDict tensors;
};

void OpenNemoWeights(std::shared_ptr<const TarArchive> archive, ParakeetSource *source) {
  const auto weights = std::make_shared<NemoWeights>(std::move(archive));
  // The joiner's last layer comes one place earlier where it has no dropout.
  Renaming renaming{{"joint.joint_net.1.", "joint.joint_net.2."}};
  if (!source->network.has_transducer) renaming.emplace_back("decoder.", "ctc_decoder.");
  for (const auto &[stored, tensor] : weights->file.Tensors(weights->file.Root())) {
    if (StartsWith(stored, "preprocessor.")) continue;  // The window and the filters.
    const std::string name = Renamed(stored, renaming);
    source->shapes[name] = tensor.shape;
    weights->tensors[name] = tensor;
  }
  source->read = [weights](const std::string &name) {
    const std::vector<double> values = weights->file.Read(weights->tensors.at(name));
    const auto rounded = std::make_shared<std::vector<float>>(values.begin(), values.end());
    return std::shared_ptr<const float>(rounded, rounded->data());
  };
}

}  // namespace

ParakeetSource OpenNemoFile(const std::string &path) {
  auto archive = std::make_shared<const TarArchive>(path);
  const Settings config =
      Settings::FromYaml(std::string(archive->Get("model_config.yaml")), "Its model_config.yaml");
  CheckFamily(config);
  ParakeetSource source;
  ReadNemoEncoder(config, &source);
  ReadNemoHeads(config, &source);
  ReadNemoFeatures(config, &source);
  config.Expect("tokenizer.type", {"bpe"});
  const std::string tokenizer = config.Text("tokenizer.model_path");  // As in "nemo:NAME".
  source.sentencepiece = archive->Get(tokenizer.substr(tokenizer.find_last_of(":/") + 1));
  OpenNemoWeights(std::move(archive), &source);
  return source;
}

}  // namespace jebena
