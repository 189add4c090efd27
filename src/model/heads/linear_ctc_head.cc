#include "model/heads/heads.h"
#include "nn/ops/masks.h"

namespace jebena {
namespace {

class LinearCtcHead : public CtcHead {
 public:
  LinearCtcHead(const Scope &scope, const NetworkConfig &config, Index encoder_dim)
      : dropout_site_((scope / "ctc_output.0").GetSite()),
        output_(scope / "ctc_output.1", {config.vocab_size, encoder_dim}) {}

  Tensor operator()(const Tensor &encoded, const Context &context) const override {
    return output_(Dropout(encoded, context, dropout_site_, 0.1f));
  }

 private:
  Site dropout_site_;
  LinearLayer output_;
};

}  // namespace

std::unique_ptr<CtcHead> MakeLinearCtcHead(const Scope &scope, const NetworkConfig &config,
                                           Index encoder_dim) {
  return std::make_unique<LinearCtcHead>(scope, config, encoder_dim);
}

}  // namespace jebena
