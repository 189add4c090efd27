#include "train/run_options.h"

#include <algorithm>
#include <cmath>

#include "base/option_range.h"
#include "base/option_set.h"
#include "base/strings.h"

namespace jebena {

void RunOptions::Register(OptionSet *options) {
  options->Register("max-memory", &max_memory,
                    "The most that one process takes on its device, such as 2G or 1500M; auto is "
                    "most of what is free. Batches are split to fit");
  options->Register(
      "keep-checkpoints", &keep_checkpoints,
      "Checkpoints kept, the latest included; a damaged one falls back on the others");
  options->Register("keep-epochs", &keep_epochs,
                    "Models kept from the ends of the last epochs, as epoch-N.safetensors");
  options->Register("max-unreadable", &max_unreadable,
                    "Stop when over this fraction of the utterances, and over 10, cannot be read");
  options->Register("allow-changed-audio", &allow_changed_audio,
                    "Resume although training or dev audio has changed, but not its lengths");
  ranks.Register(options);
}

bool RunOptions::ToleratesUnreadable(Index num_unreadable, Index num_utterances) const {
  constexpr double kAlwaysAllowed = 10;
  return num_unreadable <= std::max(kAlwaysAllowed, max_unreadable * num_utterances);
}

void RunOptions::Check() const {
  MaxMemoryBytes();
  CheckOptionRange("keep-checkpoints", keep_checkpoints, 1, 1e9);
  CheckOptionRange("keep-epochs", keep_epochs, 0, 1e9);
  CheckOptionRange("max-unreadable", max_unreadable, 0, 1);
}

Index RunOptions::MaxMemoryBytes() const {
  if (max_memory == "auto") return 0;
  const std::string text = Lowercase(max_memory);
  const std::size_t unit = text.find_first_of("kmgt");
  if (unit != std::string::npos) {
    const std::string rest = text.substr(unit + 1);
    const int power = 1 + static_cast<int>(std::string("kmgt").find(text[unit]));
    const double bytes =
        std::ldexp(ParseNumber<double>(text.substr(0, unit)).value_or(0), 10 * power);
    if (bytes >= 1 && bytes < 1e18 && (rest.empty() || rest == "b" || rest == "ib"))
      return static_cast<Index>(bytes);
  }
  JEBENA_ERROR << "--max-memory must be auto, or a size with a unit, such as 2G or 1500M, but is "
               << Quoted(max_memory) << ".";
}

}  // namespace jebena
