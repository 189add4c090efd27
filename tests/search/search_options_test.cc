#include "search/search_options.h"

#include <gtest/gtest.h>

#include "model/model.h"
#include "support/paths.h"

namespace jebena {
namespace {

TEST(SearchOptions, ATransducersBeamWidensWithTheWeightIfItsOwnModelIsSubtracted) {
  const Model model = Model::Load(DataPath("digits/model-v1.safetensors"), CpuDevice());
  const auto beam_for = [&](float lm_weight, float internal_lm_scale, float given = -1) {
    SearchOptions options;
    options.lm_weight = lm_weight;
    options.internal_lm_scale = internal_lm_scale;
    options.graph_beam = given;
    return options.Resolved(model.network).ForGraphSearch().beam;
  };
  EXPECT_FLOAT_EQ(beam_for(-1, -1), 8);
  EXPECT_FLOAT_EQ(beam_for(0, -1), 8);
  EXPECT_FLOAT_EQ(beam_for(0.9f, -1), 14);
  EXPECT_FLOAT_EQ(beam_for(3, -1), 16);
  EXPECT_FLOAT_EQ(beam_for(0.9f, 0), 8);
  EXPECT_FLOAT_EQ(beam_for(0.9f, -1, 5), 5);
}

}  // namespace
}  // namespace jebena
