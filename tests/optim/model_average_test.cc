#include "optim/model_average.h"

#include "support/reference.h"
#include "support/tensors.h"

namespace jebena {
namespace {

TEST_ON_EACH_DEVICE(ModelAverage, MatchesTheReference) {
  const Reference reference("optimizer/optimizer.safetensors");
  const auto row = [&](const std::string &name, Index index) {
    const std::vector<float> all = reference.Floats(name);
    return std::vector<float>(all.begin() + 5 * index, all.begin() + 5 * (index + 1));
  };
  const Tensor model = Tensor::Zeros(device, {5}), mean = Tensor::Zeros(device, {5});
  ModelAverage average({{"p", model}}), at_step_450({{"p", model}});
  EXPECT_THROW(average.WriteMean({{"p", mean}}), Bug);
  for (Index snapshot = 1; snapshot <= 6; ++snapshot) {  // One every 200 steps.
    model.Upload(row("average/models", snapshot));
    average.Add();
    average.WriteMean({{"p", mean}});
    EXPECT_TRUE(AllNearRelative(mean.ToHost(), row("average/model_avg", snapshot), 5e-6));
    if (snapshot == 2) at_step_450.Restore(average.State());
  }
  EXPECT_EQ(at_step_450.Count(), 2);
  at_step_450.WriteMean({{"p", mean}});
  EXPECT_TRUE(AllNearRelative(mean.ToHost(), row("average/model_avg", 2), 5e-6));
}

}  // namespace
}  // namespace jebena
