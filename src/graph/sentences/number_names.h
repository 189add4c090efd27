#pragma once

#include <memory>
#include <set>
#include <string>

#include "base/index.h"

namespace jebena {

// How a language says whole numbers, by ICU's rules.
class NumberNames {
 public:
  explicit NumberNames(const std::string &language);
  ~NumberNames();

  // In each gender and case. They are AsSpoken, with spaces for hyphens.
  std::set<std::string> Of(Index number) const;

 private:
  struct Rules;
  std::unique_ptr<Rules> rules_;
};

}  // namespace jebena
