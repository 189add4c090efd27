#include "search/second_blank.h"

#include "base/strings.h"

namespace jebena {

// Nothing else in a model file tells who trained it. Further training replaces the summary.
Index SecondBlank(const Model &model) {
  const auto says = [&summary = model.training_summary](std::string_view start,
                                                        std::string_view part) {
    return StartsWith(summary, start) && summary.find(part) != std::string::npos;
  };
  const bool is_from_icefall =
      says("imported from: ", kOfIcefall) || says("downloaded from: ", "/icefall-");
  return is_from_icefall ? model.tokenizer.UnknownId() : Tokenizer::kBlank;
}

}  // namespace jebena
