// Adds a head of each kind as a developer would: a class, and its entry in a list.

#include <gmock/gmock.h>

#include <algorithm>

#include "model/heads/head_families.h"
#include "model/model.h"
#include "nn/ops/token_ops.h"
#include "search/search.h"
#include "support/run_tool.h"
#include "support/speech_tools.h"
#include "support/waves.h"
#include "train/train_model.h"

namespace jebena {
namespace {

constexpr Index kHiddenDim = 5;

class TwoLayerHead : public CtcHead {
 public:
  TwoLayerHead(const Scope &scope, const NetworkConfig &config, Index encoder_dim)
      : hidden_(scope / "two_layer.hidden", {kHiddenDim, encoder_dim}),
        output_(scope / "two_layer.output", {config.vocab_size, kHiddenDim}) {}

  static std::unique_ptr<CtcHead> Make(const Scope &scope, const NetworkConfig &config,
                                       Index encoder_dim) {
    return std::make_unique<TwoLayerHead>(scope, config, encoder_dim);
  }

  Tensor operator()(const Tensor &encoded, const Context & /*context*/) const override {
    return output_(Tanh(hidden_(encoded)));
  }

 private:
  LinearLayer hidden_, output_;
};

// Of the last token alone.
class FactoredPredictor : public Predictor {
 public:
  FactoredPredictor(const Scope &scope, const NetworkConfig &config)
      : table_(
            scope.Parameter("table.weight", {config.vocab_size, kHiddenDim}, {Init::kNormal, 1})),
        widen_(scope / "widen", {config.architecture.decoder_dim, kHiddenDim}) {}

  static std::unique_ptr<Predictor> Make(const Scope &scope, const NetworkConfig &config) {
    return std::make_unique<FactoredPredictor>(scope, config);
  }

  Tensor operator()(const Tensor &tokens, const Context & /*context*/) const override {
    return widen_(Embed(tokens, table_));
  }
  Index ContextSize() const override { return 1; }
  std::vector<float> InitialState() const override { return {}; }
  Tensor Step(const std::vector<Index> &tokens, Matrix * /*states*/) const override {
    Device &device = table_.GetDevice();
    return (*this)(Tensor::FromHost(device, {Size(tokens)}, tokens, Layout(device, {Size(tokens)})),
                   {});
  }

 private:
  Tensor table_;
  LinearLayer widen_;
};

class AddedHeads : public SpeechToolTest {
 protected:
  AddedHeads() {
    CtcFamilies().push_back({"two-layer", TwoLayerHead::Make, "two_layer.output"});
    TransducerFamilies().push_back({"factored", FactoredPredictor::Make, "decoder.table"});
  }
  ~AddedHeads() override {
    CtcFamilies().pop_back();
    TransducerFamilies().pop_back();
  }

  Model Train(const std::string &options, const std::string &lang, const std::string &experiment) {
    Succeeds("sed -i \"s| digits/| $PWD/digits/|\" data/wav.scp");
    const std::string data = scratch_.Path("data"), directory = scratch_.Path(experiment);
    TrainModel({data, data, scratch_.Path(lang), directory},
               GivenOptions("--device=cpu\n--max-steps=2\n--batch-seconds=1\n" + options), {});
    return Model::Load(directory + "/final.safetensors", CpuDevice());
  }
  Model TrainBoth(int blank_bias) {
    return Train(
        "--objective=pruned-transducer,ctc\n--ctc-head=two-layer\n--transducer-head=factored\n"
        "--decoder-dropout=0\n--blank-bias=" +
            std::to_string(blank_bias),
        "digits", "exp");
  }

  static std::vector<float> ValuesOf(const Network &network, const std::string &name) {
    for (const NamedTensor &parameter : network.store.parameters)
      if (parameter.name == name) return parameter.tensor.ToHost();
    ADD_FAILURE() << "No parameter " << name;
    return {};
  }
};

Index BestToken(const float *logits, Index count) {
  return std::max_element(logits, logits + count) - logits;
}

TEST_F(AddedHeads, AreTrainedStoredAndSearched) {
  const Model model = TrainBoth(/*blank_bias=*/0);
  const Network &network = model.network;
  const Network fresh(CpuDevice(), network.config, FreshNetworkParameters(TrainOptions().seed, 0));
  for (const char *name : {"two_layer.hidden.weight", "decoder.table.weight"}) {
    EXPECT_NE(ValuesOf(network, name), ValuesOf(fresh, name)) << name;
    EXPECT_THAT(ValuesOf(network, name),
                testing::Pointwise(testing::FloatNear(0.2), ValuesOf(fresh, name)));
  }

  const Index vocab_size = network.config.vocab_size;
  const Tensor encoded =
      Tensor::Pack(CpuDevice(), {RandomFeatures(30, network.encoder->OutputDim(), 1)},
                   network.encoder->OutputDim());
  const TransducerHead &transducer = *network.transducer;
  const Matrix scores = (*network.ctc)(encoded, {}).Unpack()[0];
  const Matrix projected = transducer.encoder_proj(encoded).Unpack()[0];
  std::vector<Index> of_ctc, of_transducer;
  for (Index t = 0, previous = 0; t < scores.NumRows(); ++t) {
    const Index token = BestToken(scores.Row(t), vocab_size);
    if (token != 0 && token != previous) of_ctc.push_back(token);
    previous = token;
    const Index last = of_transducer.empty() ? 0 : of_transducer.back();
    std::vector<float> sum =
        transducer.decoder_proj(transducer.predictor->Step({last}, nullptr)).ToHost();
    for (Index i = 0; i < Size(sum); ++i) sum[i] += projected(t, i);
    const Tensor logits = transducer.Logits(Tensor::Activations(CpuDevice(), {1, Size(sum)}, sum));
    if (const Index best = BestToken(logits.ToHost().data(), vocab_size); best != 0)
      of_transducer.push_back(best);
  }
  for (const auto &[head, tokens] :
       {std::pair{Head::kCtc, of_ctc}, std::pair{Head::kTransducer, of_transducer}}) {
    SearchOptions options;
    options.head = head;
    EXPECT_GT(Size(tokens), 3);
    EXPECT_EQ(Search(network, encoded, options).at(0).tokens, tokens);
  }
}

TEST_F(AddedHeads, GetTheBlankBiasAndFollowANewTokeniser) {
  const Model before = TrainBoth(/*blank_bias=*/7);
  EXPECT_NEAR(ValuesOf(before.network, "two_layer.output.bias").at(0), 7, 0.6);

  Succeeds(
      "sed -i s/nine/eleven/ data/text; bpe-train --model-type=word --vocab-size=9 data/text l");
  const std::string init = "--base-lr=1e-30\n--init=" + scratch_.Path("exp/final.safetensors");
  const Model after = Train(init, "l", "tuned");
  const Index old_id = before.tokenizer.Encode("six").at(0), id = after.tokenizer.Encode("six")[0];
  for (const char *name : {"two_layer.output.weight", "decoder.table.weight"}) {
    EXPECT_EQ(Size(ValuesOf(after.network, name)), 9 * kHiddenDim);
    EXPECT_EQ(ValuesOf(after.network, name).at(id * kHiddenDim),
              ValuesOf(before.network, name).at(old_id * kHiddenDim));
  }
  EXPECT_THAT(ErrorFrom([&] { Train(init + "\n--ctc-head=linear", "l", "other"); }),
              testing::HasSubstr("--ctc-head=linear cannot go with --init"));
}

}  // namespace
}  // namespace jebena
