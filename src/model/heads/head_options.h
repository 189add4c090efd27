#pragma once

#include <string>

namespace jebena {

class OptionSet;

// Which family (head_families.h) gives each kind of head. A family's own settings belong here too.
struct HeadOptions {
  std::string transducer = "rnnt", ctc = "linear";

  // A kind with only one family has no option.
  void Register(OptionSet *options);
};

}  // namespace jebena
