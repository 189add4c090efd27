#include <algorithm>
#include <cmath>

#include "model/heads/predictor.h"
#include "model/zipformer/regularizers.h"
#include "nn/ops/token_ops.h"

namespace jebena {
namespace {

// A state is the last tokens, oldest first.
BalancerOptions PredictorBalancerOptions() {
  return BalancerOptions().MinPositive(0).MaxPositive(1).MinAbs(0.5).MaxAbs(1).Probability(0.05);
}

class StatelessPredictor : public Predictor {
 public:
  StatelessPredictor(const Scope &scope, const NetworkConfig &config)
      : context_size_(config.architecture.context_size),
        embedding_(scope.Parameter("embedding.weight",
                                   {config.vocab_size, config.architecture.decoder_dim},
                                   {Init::kNormal, 1})),
        embedding_balancer_(scope / "balancer", PredictorBalancerOptions()),
        output_balancer_(scope / "balancer2", PredictorBalancerOptions()) {
    constexpr Index kGroupSize = 4;
    if (context_size_ == 1) return;
    filter_ = scope.Parameter(
        "conv.weight", {embedding_.NumCols(), kGroupSize, context_size_},
        {Init::kUniform, 1 / std::sqrt(static_cast<float>(kGroupSize * context_size_))});
  }

  Tensor operator()(const Tensor &tokens, const Context &context) const override {
    Tensor x = Embed(tokens, embedding_);
    embedding_balancer_(x, context);
    if (!filter_) return x;
    x = Relu(GroupedCausalConv(x, filter_));
    output_balancer_(x, context);
    return x;
  }

  Index ContextSize() const override { return context_size_; }
  std::vector<float> InitialState() const override { return std::vector<float>(context_size_, -1); }

  // Each context is run as an utterance of its own, whose last row is the result.
  Tensor Step(const std::vector<Index> &tokens, Matrix *states) const override {
    const Index count = Size(tokens), dim = embedding_.NumCols();
    for (Index i = 0; i < count; ++i) {
      std::copy(states->Row(i) + 1, states->Row(i + 1), states->Row(i));
      (*states)(i, context_size_ - 1) = static_cast<float>(tokens[i]);
    }
    Device &device = embedding_.GetDevice();
    const std::vector<Index> contexts(states->Values().begin(), states->Values().end());
    const Layout layout(device, std::vector(count, context_size_));
    const std::vector<float> all_rows =
        (*this)(Tensor::FromHost(device, {Size(contexts)}, contexts, layout), {}).ToHost();
    std::vector<float> last_rows(count * dim);
    for (Index i = 0; i < count; ++i)
      std::copy_n(&all_rows[((i + 1) * context_size_ - 1) * dim], dim, &last_rows[i * dim]);
    return Tensor::Activations(device, {count, dim}, last_rows);
  }

 private:
  Index context_size_;
  Tensor embedding_, filter_;
  Balancer embedding_balancer_, output_balancer_;
};

}  // namespace

std::unique_ptr<Predictor> MakeStatelessPredictor(const Scope &scope, const NetworkConfig &config) {
  return std::make_unique<StatelessPredictor>(scope, config);
}

}  // namespace jebena
