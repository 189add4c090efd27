#include <algorithm>
#include <cmath>

#include "model/heads/predictor.h"
#include "nn/ops/lstm.h"
#include "nn/ops/token_ops.h"

namespace jebena {
namespace {

// A state is each layer's hidden values and then its cells.
class LstmPredictor : public Predictor {
 public:
  LstmPredictor(const Scope &scope, const NetworkConfig &config)
      : dim_(config.architecture.decoder_dim),
        embedding_(
            scope.Parameter("embedding.weight", {config.vocab_size, dim_}, {Init::kNormal, 1})) {
    const Init init{Init::kUniform, 1 / std::sqrt(static_cast<float>(dim_))};
    for (Index index = 0; index < config.transducer.lstm_layers; ++index) {
      const Scope layer = scope / "lstm" / std::to_string(index);
      layers_.push_back({LinearLayer(layer / "input", {4 * dim_, dim_}),
                         layer.Parameter("recurrent.weight", {4 * dim_, dim_}, init)});
    }
  }

  Tensor operator()(const Tensor &tokens, const Context & /*context*/) const override {
    Tensor x = Embed(tokens, embedding_);
    for (const Layer &layer : layers_) x = Lstm(layer.input(x), layer.recurrent);
    return x;
  }

  Index ContextSize() const override { return 0; }
  std::vector<float> InitialState() const override {
    return std::vector<float>(2 * Size(layers_) * dim_);
  }

  Tensor Step(const std::vector<Index> &tokens, Matrix *states) const override {
    Device &device = embedding_.GetDevice();
    const Index count = Size(tokens);
    const auto gather = [&](Index block) {
      std::vector<float> values(count * dim_);
      for (Index i = 0; i < count; ++i)
        std::copy_n(states->Row(i) + block * dim_, dim_, &values[i * dim_]);
      return values;
    };
    const auto scatter = [&](const std::vector<float> &values, Index block) {
      for (Index i = 0; i < count; ++i)
        std::copy_n(&values[i * dim_], dim_, states->Row(i) + block * dim_);
    };
    const Layout layout(device, std::vector<Index>(count, 1));
    Tensor x = Embed(Tensor::FromHost(device, {count}, tokens, layout), embedding_);
    for (Index index = 0; index < Size(layers_); ++index) {
      const LstmState state{Tensor::Activations(device, {count, dim_}, gather(2 * index)),
                            Tensor::FromHost(device, {count, dim_}, gather(2 * index + 1))};
      x = Lstm(layers_[index].input(x), layers_[index].recurrent, &state);
      scatter(state.hidden.ToHost(), 2 * index);
      scatter(state.cell.ToHost(), 2 * index + 1);
    }
    return x;
  }

 private:
  struct Layer {
    LinearLayer input;
    Tensor recurrent;
  };

  Index dim_;
  Tensor embedding_;
  std::vector<Layer> layers_;
};

}  // namespace

std::unique_ptr<Predictor> MakeLstmPredictor(const Scope &scope, const NetworkConfig &config) {
  return std::make_unique<LstmPredictor>(scope, config);
}

}  // namespace jebena
