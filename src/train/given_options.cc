#include "train/given_options.h"

#include <algorithm>
#include <utility>

#include "base/option_set.h"
#include "base/strings.h"
#include "train/run_options.h"

namespace jebena {

GivenOptions::GivenOptions(std::string config_text) : config_text_(std::move(config_text)) {
  values_ = Override({});
  for (const std::string &line : Split(config_text_, '\n')) {
    if (StartsWith(line, "--")) names_.push_back(line.substr(2, line.find('=') - 2));
  }
}

bool GivenOptions::Has(const std::string &name) const {
  return std::find(names_.begin(), names_.end(), name) != names_.end();
}

TrainOptions GivenOptions::Override(TrainOptions preset) const {
  RunOptions unused;
  OptionSet options;
  unused.Register(&options);
  preset.Register(&options);
  options.ReadConfigText(config_text_, "the options");
  return preset;
}

}  // namespace jebena
