#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/index.h"

namespace jebena {

// Another toolkit's configuration, by paths such as "encoder.d_model". Errors name the file.
class Settings {
 public:
  static Settings FromJson(const std::string &text, const std::string &name);
  static Settings FromYaml(const std::string &text, const std::string &name);

  // Nothing if it is absent or null. A list is its items joined by commas, and a map is "".
  std::optional<std::string> Find(const std::string &path) const;

  // These throw if the value is of another type, or is absent and has no `default_value`.
  std::string Text(const std::string &path) const;
  Index Integer(const std::string &path, std::optional<Index> default_value = {}) const;
  std::vector<Index> Integers(const std::string &path) const;
  double Real(const std::string &path, double default_value) const;
  bool Flag(const std::string &path, bool default_value) const;

  // Throws unless it is absent or one of these, which are all that we can compute.
  void Expect(const std::string &path, const std::vector<std::string> &supported) const;

 private:
  using Lookup = std::function<std::optional<std::string>(const std::vector<std::string> &keys)>;
  Settings(std::string name, Lookup lookup) : name_(std::move(name)), lookup_(std::move(lookup)) {}
  template <class Number>
  Number Parsed(const std::string &path, const std::string &text) const;

  std::string name_;
  Lookup lookup_;
};

}  // namespace jebena
