#include "model/description.h"

#include <fmt/format.h>

#include <sstream>

#include "base/option_set.h"
#include "base/strings.h"
#include "model/quantization.h"

namespace jebena {

std::string DescribeModel(const Model &model, bool list_tensors) {
  const NetworkConfig &config = model.network.config;
  InputTransformOptions transform = model.transform.options;
  OptionSet transform_options;
  transform.Register(&transform_options);
  const auto one_line = [](const std::string &lines) { return Join(SplitWords(lines)); };

  std::ostringstream text;
  text << "encoder: " << config.architecture.encoder << "\n"
       << "heads:"
       << (!config.has_transducer                ? ""
           : config.transducer.durations.empty() ? " transducer"
                                                 : " tdt")
       << (config.has_ctc ? " ctc" : "") << "\n"
       << "parameters: " << model.network.NumParameters() << "\n"
       << "weights: " << DescribeWeights(model.network) << "\n"
       << "vocabulary size: " << config.vocab_size << "\n"
       << "feature dimension: " << model.FeatureDim() << "\n"
       << "features: "
       << (model.features ? one_line(model.features->ToText())
                          : "unknown origin; decodes stored features only")
       << "\n"
       << "input transform: " << one_line(transform_options.ToConfigText()) << "\n"
       << "network: " << one_line(config.ToText()) << "\n"
       << "longest utterance: "
       << (model.longest_utterance_seconds > 0
               ? fmt::format("{:g} s", model.longest_utterance_seconds)
               : "unknown")
       << "\n"
       << "format version: " << model.format_version << "\n"
       << model.training_summary;
  if (!model.credit.empty()) text << "credit: " << model.credit << "\n";
  if (!model.licence.empty()) text << "licence: " << model.licence << "\n";
  if (model.network.bigram)
    text << "token bigram: " << model.network.bigram->seen.size() << " pairs seen\n";
  if (list_tensors) {
    for (const NamedTensor &parameter : model.network.store.parameters)
      text << parameter.name << " " << ShapeText(parameter.tensor.GetShape())
           << (parameter.tensor.AsInt8() != nullptr ? " int8\n" : "\n");
  }
  return text.str();
}

}  // namespace jebena
