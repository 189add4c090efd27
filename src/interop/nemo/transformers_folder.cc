#include <nlohmann/json.hpp>
#include <set>

#include "base/files.h"
#include "base/strings.h"
#include "interop/nemo/parakeet_source.h"
#include "interop/nemo/sentencepiece_model.h"
#include "interop/nemo/settings.h"
#include "io/safetensors.h"

namespace jebena {
namespace {

const Renaming kFromTransformers = {
    {"subsampling.layers.", "pre_encode.conv."},
    {"subsampling.linear.", "pre_encode.out."},
    {"conv.norm.", "conv.batch_norm."},
    {"relative_k_proj", "linear_pos"},
    {"q_proj", "linear_q"},
    {"k_proj", "linear_k"},
    {"v_proj", "linear_v"},
    {"o_proj", "linear_out"},
    {"self_attn.bias_", "self_attn.pos_bias_"},
    {"ctc_head.", "ctc_decoder.decoder_layers.0."},
    {"decoder.embedding.", "decoder.prediction.embed."},
    {"decoder.lstm.", "decoder.prediction.dec_rnn.lstm."},
    {"decoder.decoder_projector.", "joint.pred."},
    {"encoder_projector.", "joint.enc."},
    {"joint.head.", "joint.joint_net.2."},
};

class TransformersFolder {
 public:
  explicit TransformersFolder(std::string folder) : folder_(std::move(folder)) {}

  ParakeetSource Open() {
    const Settings config = ReadSettings("config.json");
    const std::string type = config.Find("model_type").value_or("");
    if (type != "parakeet_ctc" && type != "parakeet_rnnt" && type != "parakeet_tdt")
      JEBENA_ERROR
          << "It is a model of the type " << Quoted(type)
          << ". Only Parakeet can be imported: parakeet_ctc, parakeet_rnnt or parakeet_tdt.";
    ReadEncoder(config);
    ReadHead(config, type);
    ReadFeatures();
    source_.sentencepiece = SentencePieceFromJson(ReadText("tokenizer.json"),
                                                  source_.network.vocab_size, source_.blank);
    ReadLicence();
    OpenWeights();
    return std::move(source_);
  }

 private:
  bool Has(const std::string &name) const { return FileExists(folder_ + "/" + name); }

  std::string PathOf(const std::string &name) {
    if (!Has(name)) JEBENA_ERROR << "It lacks " << Quoted(name) << ".";
    std::string path = folder_ + "/" + name;
    if (StartsWith(MappedFile(path).Bytes(), "version https://git-lfs"))
      JEBENA_ERROR << "Its " << name
                   << " is only a Git LFS pointer. Fetch the file with 'git lfs pull'.";
    return path;
  }
  std::string ReadText(const std::string &name) { return ReadFile(PathOf(name)); }
  Settings ReadSettings(const std::string &name) {
    return Settings::FromJson(ReadText(name), "Its " + name);
  }

  // An absent setting has the value that Transformers would give it.
  void ReadEncoder(const Settings &config) {
    const std::string at = "encoder_config.";
    ConformerConfig &conformer = ChooseFastConformer(&source_.network);
    conformer.embed_channels.assign(2, config.Integer(at + "subsampling_conv_channels", 256));
    conformer.num_layers = config.Integer(at + "num_hidden_layers", 24);
    conformer.dim = config.Integer(at + "hidden_size", 1024);
    conformer.feedforward_dim = config.Integer(at + "intermediate_size", 4096);
    conformer.num_heads = config.Integer(at + "num_attention_heads", 8);
    conformer.kernel_size = config.Integer(at + "conv_kernel_size", 9);
    conformer.scales_input = config.Flag(at + "scale_input", true);
    source_.network.num_bins = config.Integer(at + "num_mel_bins", 80);
    source_.has_linear_biases = config.Flag(at + "attention_bias", true);
    source_.has_convolution_biases = config.Flag(at + "convolution_bias", true);
    config.Expect(at + "model_type", {"parakeet_encoder"});
    config.Expect(at + "hidden_act", {"silu", "swish"});
    config.Expect(at + "subsampler_hidden_act", {"relu"});
    config.Expect(at + "subsampling_factor", {"8"});
    config.Expect(at + "subsampling_conv_kernel_size", {"3"});
    config.Expect(at + "subsampling_conv_stride", {"2"});
  }

  void ReadHead(const Settings &config, const std::string &type) {
    NetworkConfig &network = source_.network;
    network.has_ctc = type == "parakeet_ctc";
    network.has_transducer = !network.has_ctc;
    network.vocab_size = config.Integer("vocab_size");
    source_.blank = config.Integer(network.has_ctc ? "pad_token_id" : "blank_token_id");
    if (network.has_ctc) return;
    config.Expect("hidden_act", {"relu"});
    network.architecture.decoder_dim = network.architecture.joiner_dim =
        config.Integer("decoder_hidden_size", 640);
    network.transducer.lstm_layers = config.Integer("num_decoder_layers", 2);
    network.transducer.max_symbols = config.Integer("max_symbols_per_step", 10);
    if (type == "parakeet_tdt") network.transducer.durations = config.Integers("durations");
  }

  void ReadFeatures() {
    source_.features = FeatureConfig::OfNemo(static_cast<int>(source_.network.num_bins));
    const char *name =
        Has("preprocessor_config.json") ? "preprocessor_config.json" : "processor_config.json";
    const Settings config = ReadSettings(name);
    const std::string at = config.Find("feature_extractor") ? "feature_extractor." : "";
    config.Expect(at + "feature_size", {NumberToText(source_.network.num_bins)});
    config.Expect(at + "sampling_rate", {"16000"});
    config.Expect(at + "hop_length", {"160"});
    config.Expect(at + "win_length", {"400"});
    config.Expect(at + "n_fft", {"512"});
    source_.features.fbank.frames.preemphasis_coefficient =
        static_cast<float>(config.Real(at + "preemphasis", 0.97));
  }

  // A model card begins with YAML between two lines of dashes.
  void ReadLicence() {
    const std::string card = Has("README.md") ? ReadText("README.md") : "";
    if (!StartsWith(card, "---")) return;
    try {
      source_.licence =
          Settings::FromYaml(card.substr(0, card.find("\n---")), "The model's README.md")
              .Find("license")
              .value_or("");
    } catch (const Error &error) {
      JEBENA_WARN << error.what() << " So no licence is taken from it.";
    }
  }

  std::set<std::string> ShardNames() {
    constexpr char kIndex[] = "model.safetensors.index.json";
    if (Has("model.safetensors") || !Has(kIndex)) return {"model.safetensors"};
    const auto index = nlohmann::json::parse(ReadText(kIndex), nullptr, false);
    if (!index.contains("weight_map")) JEBENA_ERROR << "Its " << kIndex << " is damaged.";
    std::set<std::string> names;
    for (const auto &name : index.at("weight_map")) {
      if (!name.is_string() || name.get<std::string>().find('/') != std::string::npos)
        JEBENA_ERROR << "Its " << kIndex << " names something that is no file of the folder.";
      names.insert(name.get<std::string>());
    }
    return names;
  }

  void OpenWeights() {
    std::map<std::string, std::pair<std::shared_ptr<const SafetensorsReader>, std::string>> places;
    for (const std::string &shard : ShardNames()) {
      const auto file = std::make_shared<const SafetensorsReader>(PathOf(shard));
      for (const std::string &stored : file->Names()) {
        const std::string name = Renamed(stored, kFromTransformers);
        source_.shapes[name] = file->Shape(stored);
        places[name] = {file, stored};
      }
    }
    // A tensor leaves this process's memory once it has been converted.
    source_.read = [places = std::move(places)](const std::string &name) {
      const auto &place = places.at(name);
      const std::shared_ptr<const float> values = place.first->Map<float>(place.second);
      return std::shared_ptr<const float>(values.get(), [values, place](const float *) {
        place.first->ReleasePages(place.second);
      });
    };
  }

  std::string folder_;
  ParakeetSource source_;
};

}  // namespace

ParakeetSource OpenTransformersFolder(const std::string &folder) {
  return TransformersFolder(folder).Open();
}

}  // namespace jebena
