#pragma once

#include <string>
#include <vector>

#include "train/train_options.h"

namespace jebena {

// The training options that the user has set. They override any preset (presets.h).
class GivenOptions {
 public:
  // `config_text` has a "--name=value" line for each, as OptionSet::GivenAsConfigText writes them.
  // Those of RunOptions are allowed, and have no effect.
  explicit GivenOptions(std::string config_text = "");

  // Over the plain defaults, for what must be known before a preset is chosen.
  const TrainOptions &Values() const { return values_; }
  // Without their dashes.
  const std::vector<std::string> &Names() const { return names_; }
  bool Has(const std::string &name) const;

  TrainOptions Override(TrainOptions preset) const;

 private:
  std::string config_text_;
  TrainOptions values_;
  std::vector<std::string> names_;
};

}  // namespace jebena
