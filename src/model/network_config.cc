#include "model/network_config.h"

#include <algorithm>

#include "base/option_set.h"
#include "model/size_limit.h"

namespace jebena {
namespace {

template <class Families, class Visit>
void ForEachFamily(Families &families, const Visit &visit) {
  std::apply([&](auto &...family) { (visit(family), ...); }, families);
}

template <class Visit>
void WithChosenFamily(const Architecture &architecture, const Visit &visit) {
  ForEachFamily(architecture.families, [&](const auto &family) {
    if (architecture.encoder == family.kName) visit(family);
  });
}

}  // namespace

Architecture Architecture::OfSize(const std::string &size) {
  JEBENA_CHECK(size == "tiny" || size == "compact" || size == "small" || size == "medium" ||
               size == "large")
      << size;
  Architecture architecture;
  ForEachFamily(architecture.families, [&](auto &family) { family = family.OfSize(size); });
  if (size == "tiny" || size == "compact") {
    architecture.decoder_dim = 64;
    architecture.joiner_dim = 128;
    architecture.context_size = 1;
  }
  return architecture;
}

TrainingPreset Architecture::Training() const {
  TrainingPreset preset;
  WithChosenFamily(*this, [&](const auto &family) { preset = family.kTraining; });
  return preset;
}

bool Architecture::ShapesNoTensor(const std::string &option) const {
  bool result = false;
  WithChosenFamily(*this, [&](const auto &family) { result = family.ShapesNoTensor(option); });
  return result;
}

std::unique_ptr<Encoder> NetworkConfig::BuildEncoder(const Scope &scope) const {
  std::unique_ptr<Encoder> encoder;
  WithChosenFamily(architecture, [&](const auto &family) {
    encoder = family.Build(scope, {num_bins, num_input_channels, architecture.causal});
  });
  JEBENA_CHECK(encoder != nullptr) << architecture.encoder;
  return encoder;
}

void Architecture::Register(OptionSet *options, bool chosen_only) {
  std::vector<std::string> names;
  ForEachFamily(families, [&](const auto &family) { names.emplace_back(family.kName); });
  options->RegisterChoice("encoder", &encoder, names, "The kind of encoder");
  options->Register(
      "causal", &causal,
      "A Zipformer that looks no further ahead than the end of a chunk, and so can stream");
  ForEachFamily(families, [&](auto &family) {
    if (!chosen_only || encoder == family.kName) family.Register(options);
  });
  options->Register("decoder-dim", &decoder_dim, "Width of the stateless decoder");
  options->Register("joiner-dim", &joiner_dim, "Width of the joiner");
  options->Register("context-size", &context_size, "Previous tokens that the decoder sees");
  heads.Register(options);
}

void Architecture::Check() const {
  WithChosenFamily(*this, [&](const auto &family) { family.Check(causal); });
  CheckSize("decoder-dim", decoder_dim);
  CheckSize("joiner-dim", joiner_dim);
  CheckSize("context-size", context_size);
  if (context_size > 1 && decoder_dim % 4 != 0)
    JEBENA_ERROR << "--decoder-dim must be a multiple of 4 if --context-size is above 1, but is "
                 << decoder_dim << ".";
}

void TransducerConfig::Check() const {
  constexpr Index kLongestDuration = 64, kMostSymbols = 100;
  CheckSize("lstm-layers", lstm_layers, 0);
  if (max_symbols < 1 || max_symbols > kMostSymbols)
    JEBENA_ERROR << "A frame may have from 1 to " << kMostSymbols << " tokens, not " << max_symbols
                 << ".";
  if (IsStateless() && (max_symbols > 1 || !durations.empty()))
    JEBENA_ERROR << "Only a transducer with an LSTM has durations, or several tokens a frame.";
  if (durations.empty()) return;
  if (durations.front() < 0 || durations.back() < 1 || durations.back() > kLongestDuration ||
      std::adjacent_find(durations.begin(), durations.end(), std::greater_equal<>()) !=
          durations.end())
    JEBENA_ERROR << "The durations must rise from 0 or more, and end between 1 and "
                 << kLongestDuration << ".";
}

void NetworkConfig::Register(OptionSet *options, bool chosen_only) {
  architecture.Register(options, chosen_only);
  options->Register("num-bins", &num_bins, "");
  options->Register("num-input-channels", &num_input_channels, "");
  options->Register("vocab-size", &vocab_size, "");
  options->Register("use-transducer", &has_transducer, "");
  options->Register("use-ctc", &has_ctc, "");
  if (!chosen_only || architecture.causal) options->Register("stream-padding", &stream_padding, "");
  if (chosen_only && transducer.IsStateless()) return;
  options->Register("lstm-layers", &transducer.lstm_layers, "");
  options->Register("max-symbols", &transducer.max_symbols, "");
  if (!chosen_only || !transducer.durations.empty())
    options->Register("tdt-durations", &transducer.durations, "");
}

NetworkConfig NetworkConfig::Parse(const std::string &text, const std::string &origin) {
  NetworkConfig config;
  OptionSet options;
  config.Register(&options, /*chosen_only=*/false);
  options.ReadConfigText(text, origin);
  return config;
}

std::string NetworkConfig::ToText() const {
  NetworkConfig copy = *this;
  OptionSet options;
  copy.Register(&options, /*chosen_only=*/true);
  return options.ToConfigText();
}

void NetworkConfig::Check() const {
  architecture.Check();
  if (num_bins < 7 || num_bins > kMaxSize)
    JEBENA_ERROR << "The features have " << num_bins << " bins, but the front end takes 7 to "
                 << kMaxSize << ".";
  CheckSize("num-input-channels", num_input_channels);
  CheckSize("stream-padding", stream_padding, 0);
  transducer.Check();
  if (vocab_size < 2) JEBENA_ERROR << "The vocabulary has no token but blank.";
  if (!has_transducer && !has_ctc)
    JEBENA_ERROR << "The network has neither a transducer nor a CTC head.";
}

}  // namespace jebena
