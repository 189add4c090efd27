#pragma once

#include <string>
#include <string_view>

#include "base/output.h"

namespace jebena {

// A new file that takes the place of an old one, which the tool may have read. A link is replaced,
// since writing through it would change another directory. Nothing is left unless it is installed.
class Replacement {
 public:
  // It gets the permissions, and if we may, the owner of the file `model`, if that exists.
  Replacement(std::string path, const std::string &model);
  explicit Replacement(const std::string &path) : Replacement(path, path) {}
  ~Replacement();
  Replacement(const Replacement &) = delete;
  Replacement &operator=(const Replacement &) = delete;

  void Write(std::string_view bytes) { output_.Write(bytes); }
  // Completes the writing, which is the step that can fail on a full disk.
  void Finish();
  void Install();

 private:
  std::string path_, model_, hidden_path_;
  Output output_;
  bool is_finished_ = false;
};

}  // namespace jebena
