#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

namespace jebena {

// A description of a Python object. Objects may be shared, and may contain themselves.
struct PickleObject {
  enum Kind {
    kOther,    // None, a float, bytes, or an integer beyond 64 bits.
    kInteger,  // Booleans too.
    kString,
    kContainer,   // A tuple, list, set or dictionary.
    kGlobal,      // The name `text` in the module `module`.
    kCall,        // What `callee` would return for the tuple `argument`.
    kPersistent,  // Something stored outside the pickle, which `argument` identifies.
  };

  bool IsGlobal(std::string_view in_module, std::string_view name) const {
    return kind == kGlobal && module == in_module && text == name;
  }
  // The value last set for this string key, or null.
  const PickleObject *Find(std::string_view key) const;

  Kind kind = kOther;
  Index integer = 0;
  std::string_view text{}, module{};
  const PickleObject *callee = nullptr, *argument = nullptr;
  // A call can have these too, as an OrderedDict does.
  std::vector<const PickleObject *> items{};
  std::vector<std::pair<const PickleObject *, const PickleObject *>> entries{};
};

// Reads Python's binary pickles, of protocols 2 to 5, as data: globals are never looked up, and
// calls are only recorded. Nothing recurses, and memory is in proportion to the bytes.
class Pickle {
 public:
  static constexpr Index kMaxObjects = 1 << 21;

  // Throws an Error that gives the byte at fault.
  explicit Pickle(std::string bytes);
  Pickle(const Pickle &) = delete;
  Pickle &operator=(const Pickle &) = delete;

  const PickleObject &Root() const { return *root_; }

 private:
  std::string bytes_;  // The objects' texts lie in these.
  std::deque<PickleObject> objects_;
  const PickleObject *root_;
};

}  // namespace jebena
