#include "interop/nemo/parakeet_weights.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/strings.h"
#include "io/wild_values.h"
#include "model/quantization.h"

namespace jebena {
namespace {

const Renaming kToNemo = {
    {"encoder_embed.conv.", "encoder.pre_encode.conv."},
    {"encoder_embed.linear.", "encoder.pre_encode.out."},
    {".feed_forward_macaron.0.", ".feed_forward1.linear1."},
    {".feed_forward_macaron.3.", ".feed_forward1.linear2."},
    {".feed_forward.0.", ".feed_forward2.linear1."},
    {".feed_forward.3.", ".feed_forward2.linear2."},
    {".self_attn.out_proj.", ".self_attn.linear_out."},
    {".conv_module.norm.", ".conv.batch_norm."},
    {".conv_module.", ".conv."},
    {".norm_ff_macaron.", ".norm_feed_forward1."},
    {".norm_ff.", ".norm_feed_forward2."},
    {".norm_mha.", ".norm_self_att."},
    {".norm_final.", ".norm_out."},
    {"ctc_output.1.", "ctc_decoder.decoder_layers.0."},
    {"decoder.embedding.", "decoder.prediction.embed."},
    {"joiner.decoder_proj.", "joint.pred."},
    {"joiner.encoder_proj.", "joint.enc."},
    {"joiner.output_linear.", "joint.joint_net.2."},
};

bool Contains(const std::string &name, const char *part) {
  return name.find(part) != std::string::npos;
}

class ParakeetConverter {
 public:
  using Values = std::shared_ptr<const float>;

  explicit ParakeetConverter(const ParakeetSource &source) : source_(source) {}

  Values Convert(const ParameterRequest &request) {
    const std::string name = Renamed(request.name, kToNemo);
    const Shape &shape = request.shape;
    if (Contains(name, ".in_proj.")) return QueriesKeysAndValues(name, shape);
    if (StartsWith(name, "decoder.lstm.")) return LstmParameter(name, shape);
    if (name == "encoder.pre_encode.out.weight") return WithBinsOutermost(name, shape);
    for (const char *by_token : {"ctc_decoder.", "decoder.prediction.embed.", "joint.joint_net."})
      if (StartsWith(name, by_token)) return WithBlankRowFirst(name, shape);
    return Read(name, shape);
  }

  // A tensor that we leave unused would mean a variant of the model, which we would run wrongly.
  void CheckNothingIsLeft() const {
    for (const auto &[name, shape] : source_.shapes) {
      if (used_.count(name) == 0 && !EndsWith(name, ".num_batches_tracked"))
        JEBENA_ERROR << "It has the tensor " << Quoted(name)
                     << ", which a plain FastConformer lacks. "
                     << "Variants, such as those with adapters, are not supported.";
    }
  }

 private:
  static Values Keep(std::vector<float> values) {
    const auto kept = std::make_shared<std::vector<float>>(std::move(values));
    return {kept, kept->data()};
  }

  // Our layers always have biases. Zeros cost next to nothing.
  bool IsOmittedBias(const std::string &name) const {
    if (!StartsWith(name, "encoder.layers.") || !EndsWith(name, ".bias") || Contains(name, "norm"))
      return false;
    return !(Contains(name, ".conv.") ? source_.has_convolution_biases : source_.has_linear_biases);
  }

  Values Read(const std::string &name, const Shape &shape) {
    const Index count = NumElementsOf(shape);
    if (IsOmittedBias(name)) return Keep(std::vector<float>(count));
    const auto found = source_.shapes.find(name);
    if (found == source_.shapes.end()) JEBENA_ERROR << "It lacks the tensor " << name << ".";
    Shape stored = found->second;
    if (Size(stored) == Size(shape) + 1 && stored.back() == 1) stored.pop_back();  // A convolution.
    if (stored != shape)
      JEBENA_ERROR << "Its tensor " << name << " has the shape " << ShapeText(found->second)
                   << ", but its configuration calls for " << ShapeText(shape) << ".";
    used_.insert(name);
    Values values = source_.read(name);
    if (FindWildValue(values.get(), count, std::numeric_limits<float>::max()) >= 0)
      JEBENA_ERROR << "It is damaged: its tensor " << name << " is not finite.";
    return values;
  }

  std::vector<float> ReadCopy(const std::string &name, const Shape &shape) {
    const Values values = Read(name, shape);
    return {values.get(), values.get() + NumElementsOf(shape)};
  }

  Values QueriesKeysAndValues(const std::string &name, Shape shape) {
    shape[0] /= 3;
    std::vector<float> all;
    for (const char *part : {".linear_q.", ".linear_k.", ".linear_v."}) {
      const Values values = Read(Renamed(name, {{".in_proj.", part}}), shape);
      all.insert(all.end(), values.get(), values.get() + NumElementsOf(shape));
    }
    return Keep(std::move(all));
  }

  // name: decoder.lstm.LAYER.{input,recurrent}.{weight,bias}. PyTorch's two biases act as their
  // sum.
  Values LstmParameter(const std::string &name, const Shape &shape) {
    const auto stored = [layer = Split(name, '.').at(2)](const std::string &part) {
      return "decoder.prediction.dec_rnn.lstm." + part + "_l" + layer;
    };
    if (EndsWith(name, ".weight"))
      return Read(stored(Contains(name, ".input.") ? "weight_ih" : "weight_hh"), shape);
    std::vector<float> sum = ReadCopy(stored("bias_ih"), shape);
    std::transform(sum.begin(), sum.end(), Read(stored("bias_hh"), shape).get(), sum.begin(),
                   std::plus<>());
    return Keep(std::move(sum));
  }

  Values WithBinsOutermost(const std::string &name, const Shape &shape) {
    const Values values = Read(name, shape);
    const Index num_bins = DivideRoundingUp(source_.network.num_bins, 8),
                num_channels = shape[1] / num_bins;
    std::vector<float> result(NumElementsOf(shape));
    for (Index first = 0; first < Size(result); first += shape[1]) {
      for (Index i = 0; i < shape[1]; ++i)
        result[first + i] = values.get()[first + i % num_channels * num_bins + i / num_channels];
    }
    return Keep(std::move(result));
  }

  // The rows of any durations stay last.
  Values WithBlankRowFirst(const std::string &name, const Shape &shape) {
    std::vector<float> rows = ReadCopy(name, shape);
    const Index width = Size(rows) / shape[0];
    const auto blank = rows.begin() + source_.blank * width;
    std::rotate(rows.begin(), blank, blank + width);
    return Keep(std::move(rows));
  }

  const ParakeetSource &source_;
  std::set<std::string> used_;
};

}  // namespace

Network ConvertParakeet(const ParakeetSource &source, bool int8) {
  if (source.blank < 0 || source.blank >= source.network.vocab_size)
    JEBENA_ERROR << "Its blank is token " << source.blank << " of " << source.network.vocab_size
                 << ".";
  if (source.network.has_transducer && source.network.transducer.IsStateless())
    JEBENA_ERROR << "Its predictor has no LSTM layer.";
  ParakeetConverter converter(source);
  ParameterSource parameters;
  parameters.constant = [&](Device &device, const ParameterRequest &request) {
    return ConstantParameter(device, request, converter.Convert(request), int8);
  };
  Network network(CpuDevice(), source.network, parameters);
  converter.CheckNothingIsLeft();
  return network;
}

}  // namespace jebena
