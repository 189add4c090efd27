#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/index.h"

namespace jebena {

class Input;

// Named settings, bound to variables that must outlive the set. An options struct declares its own
// in `void Register(OptionSet *options)`, and so can be read from a command line, a configuration
// file or a model's metadata. A variable's value at registration is its default.
class OptionSet {
 public:
  // T is bool, int, Index, float, double, std::string, or a comma-separated std::vector<Index> or
  // std::vector<float>.
  template <class T>
  void Register(const std::string &name, T *value, const std::string &help);

  // One of a few named values, usually of an enum:
  //   RegisterChoice("method", &method, {{"greedy", kGreedy}, {"beam", kBeam}}, "How to search");
  template <class T>
  void RegisterChoice(const std::string &name, T *value,
                      const std::vector<std::pair<std::string, T>> &choices,
                      const std::string &help) {
    std::vector<std::string> names;
    names.reserve(choices.size());
    for (const auto &choice : choices) names.push_back(choice.first);
    const auto get = [value, choices] {
      Index i = 0;
      while (i < Size(choices) && !(choices[i].second == *value)) ++i;
      return i;
    };
    AddChoice(name, names, help, get, [value, choices](Index i) { *value = choices[i].second; });
  }
  // The same for a string.
  void RegisterChoice(const std::string &name, std::string *value,
                      const std::vector<std::string> &choices, const std::string &help);

  // Applies lines of `--name=value`, where `#` starts a comment. `origin` names them in messages.
  void ReadConfigText(std::string_view text, const std::string &origin);
  void ReadConfigFile(const std::string &path);

  bool Has(const std::string &name) const { return Find(name) >= 0; }

  // Every option's present value, one a line. ReadConfigText restores them exactly.
  std::string ToConfigText() const;
  // Only the options that were given, with the values given, whatever the variables hold by now.
  std::string GivenAsConfigText() const;

 protected:
  // Applies one `--name=value` or `--flag`.
  void Apply(std::string_view argument);
  // For --help: options `begin` to `end` - 1, in the order registered.
  std::string Describe(Index begin, Index end) const;
  Index NumOptions() const { return Size(options_); }
  // Leaves the options registered so far out of the configuration texts.
  void MarkAsBuiltIn() { num_built_in_ = NumOptions(); }

 private:
  struct Option {
    std::string name, help;
    std::string expected;  // Completes "must be ...".
    std::function<std::string()> get;
    std::function<bool(std::string_view)> set;  // False if the text is no valid value.
    bool is_flag = false;
    std::string default_text{};
    bool was_set = false;
    std::string given_text{};
  };

  void ReadConfig(Input input);
  void Add(Option option);
  void AddChoice(const std::string &name, const std::vector<std::string> &choices,
                 const std::string &help, const std::function<Index()> &get,
                 const std::function<void(Index)> &set);
  Index Find(const std::string &name) const;  // -1 if there is none.
  std::string Suggestion(const std::string &unknown_name) const;

  std::vector<Option> options_;
  Index num_built_in_ = 0;
};

}  // namespace jebena
