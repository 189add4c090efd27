#include "model/heads/head_families.h"

#include <algorithm>

#include "base/option_set.h"
#include "base/strings.h"

namespace jebena {
namespace {

// icefall's predictor, or NeMo's in a model that was imported with one.
std::unique_ptr<Predictor> MakeRnntPredictor(const Scope &scope, const NetworkConfig &config) {
  return config.transducer.IsStateless() ? MakeStatelessPredictor(scope, config)
                                         : MakeLstmPredictor(scope, config);
}

template <class Family>
const Family &FamilyNamed(const std::vector<Family> &families, const std::string &name) {
  const auto found = std::find_if(families.begin(), families.end(),
                                  [&](const Family &family) { return family.name == name; });
  JEBENA_CHECK(found != families.end()) << name;
  return *found;
}

template <class Family>
void RegisterFamilies(const std::vector<Family> &families, const std::string &option,
                      std::string *choice, const std::string &help, OptionSet *options) {
  std::vector<std::string> names;
  names.reserve(families.size());
  for (const Family &family : families) names.push_back(family.name);
  if (Size(names) > 1) options->RegisterChoice(option, choice, names, help);
}

}  // namespace

// A new head gets a line in one of these two lists.
std::vector<CtcFamily> &CtcFamilies() {
  static std::vector<CtcFamily> families = {
      {"linear", MakeLinearCtcHead, "ctc_output.1"},
  };
  return families;
}

std::vector<TransducerFamily> &TransducerFamilies() {
  static std::vector<TransducerFamily> families = {
      {"rnnt", MakeRnntPredictor, "decoder.embedding"},
  };
  return families;
}

void HeadOptions::Register(OptionSet *options) {
  RegisterFamilies(TransducerFamilies(), "transducer-head", &transducer,
                   "The head that pruned-transducer trains", options);
  RegisterFamilies(CtcFamilies(), "ctc-head", &ctc, "The head that ctc, cr-ctc and mmi train",
                   options);
}

std::unique_ptr<CtcHead> MakeCtcHead(const Scope &network, const NetworkConfig &config,
                                     Index encoder_dim) {
  return FamilyNamed(CtcFamilies(), config.architecture.heads.ctc)
      .make(network, config, encoder_dim);
}

std::unique_ptr<Predictor> MakePredictor(const Scope &decoder, const NetworkConfig &config) {
  return FamilyNamed(TransducerFamilies(), config.architecture.heads.transducer)
      .make(decoder, config);
}

bool HasRowForEachToken(const std::string &parameter) {
  std::vector<std::string> layers = {"joiner.output_linear", "simple_am_proj", "simple_lm_proj"};
  for (const CtcFamily &family : CtcFamilies()) layers.push_back(family.output_layer);
  for (const TransducerFamily &family : TransducerFamilies())
    layers.push_back(family.embedding_layer);
  return std::any_of(layers.begin(), layers.end(),
                     [&](const std::string &layer) { return StartsWith(parameter, layer + "."); });
}

bool IsOutputBias(const std::string &parameter) {
  // The additive joiner sums two layers, so one of them stands for it.
  std::vector<std::string> layers = {"joiner.output_linear", "simple_lm_proj"};
  for (const CtcFamily &family : CtcFamilies()) layers.push_back(family.output_layer);
  return std::any_of(layers.begin(), layers.end(),
                     [&](const std::string &layer) { return parameter == layer + ".bias"; });
}

}  // namespace jebena
