#include "base/option_set.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <type_traits>

#include "base/error.h"
#include "base/files.h"
#include "base/line_reader.h"
#include "base/strings.h"

namespace jebena {
namespace {

// For each type of option: its text, its parser, and what to ask for when that fails.
template <class Number>
struct Value {
  static std::string Expected() {
    if (std::is_floating_point_v<Number>) return "a finite number";
    return fmt::format("an integer of at most {} bits", 8 * sizeof(Number));
  }
  static std::string ToText(Number value) { return NumberToText(value); }
  static bool Parse(std::string_view text, Number *value) {
    const std::optional<Number> number = ParseNumber<Number>(text);
    if (!number || !std::isfinite(*number)) return false;
    *value = *number;
    return true;
  }
};

template <>
struct Value<bool> {
  static std::string Expected() { return "true or false"; }
  static std::string ToText(bool value) { return value ? "true" : "false"; }
  static bool Parse(std::string_view text, bool *value) {
    const std::string word = Lowercase(text);
    *value = word == "true" || word == "t" || word == "1";
    return *value || word == "false" || word == "f" || word == "0";
  }
};

template <>
struct Value<std::string> {
  static std::string Expected() { return "text"; }
  static std::string ToText(const std::string &value) { return value; }
  static bool Parse(std::string_view text, std::string *value) {
    *value = text;
    return true;
  }
};

template <class Number>
struct Value<std::vector<Number>> {
  static std::string Expected() {
    return "a comma-separated list, each item " + Value<Number>::Expected();
  }
  static std::string ToText(const std::vector<Number> &values) {
    std::vector<std::string> items(values.size());
    std::transform(values.begin(), values.end(), items.begin(), NumberToText<Number>);
    return Join(items, ",");
  }
  static bool Parse(std::string_view text, std::vector<Number> *values) {
    values->clear();
    for (const std::string &item : Split(text, ',')) {
      if (!Value<Number>::Parse(Trim(item), &values->emplace_back())) return false;
    }
    return true;
  }
};

std::string CanonicalName(std::string_view name) {
  std::string result = Lowercase(name);
  std::replace(result.begin(), result.end(), '_', '-');
  return result;
}

// Configuration text has no quotes, so bytes that would end or spoil a line are written as \xHH.
std::string ConfigLine(const std::string &name, std::string_view value) {
  std::string line = "--" + name + "=";
  while (!value.empty()) {
    const unsigned byte = static_cast<unsigned char>(value[0]);
    const int length = byte < ' ' || byte == '#' || byte == '\\' ? 0 : Utf8Length(value);
    line += length > 0 ? std::string(value.substr(0, length)) : fmt::format("\\x{:02x}", byte);
    value.remove_prefix(std::max(length, 1));
  }
  return line + "\n";
}

std::string Unescape(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool is_escape =
        text.size() >= 4 && StartsWith(text, "\\x") &&
        std::from_chars(text.data() + 2, text.data() + 4, byte, 16).ptr == text.data() + 4;
    result += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? 4 : 1);
  }
  return result;
}

Index SpellingDistance(const std::string &a, const std::string &b) {
  std::vector<Index> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    Index diagonal = row[0]++;
    for (Index j = 0; j < Size(b); ++j) {
      const Index best =
          std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter == b[j] ? 0 : 1)});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

}  // namespace

template <class T>
void OptionSet::Register(const std::string &name, T *value, const std::string &help) {
  Add({name, help, Value<T>::Expected(), [value] { return Value<T>::ToText(*value); },
       [value](std::string_view text) { return Value<T>::Parse(text, value); },
       std::is_same_v<T, bool>});
}

template void OptionSet::Register(const std::string &, bool *, const std::string &);
template void OptionSet::Register(const std::string &, int *, const std::string &);
template void OptionSet::Register(const std::string &, Index *, const std::string &);
template void OptionSet::Register(const std::string &, float *, const std::string &);
template void OptionSet::Register(const std::string &, double *, const std::string &);
template void OptionSet::Register(const std::string &, std::string *, const std::string &);
template void OptionSet::Register(const std::string &, std::vector<Index> *, const std::string &);
template void OptionSet::Register(const std::string &, std::vector<float> *, const std::string &);

void OptionSet::RegisterChoice(const std::string &name, std::string *value,
                               const std::vector<std::string> &choices, const std::string &help) {
  AddChoice(
      name, choices, help,
      [=] { return std::find(choices.begin(), choices.end(), *value) - choices.begin(); },
      [=](Index i) { *value = choices[i]; });
}

void OptionSet::AddChoice(const std::string &name, const std::vector<std::string> &choices,
                          const std::string &help, const std::function<Index()> &get,
                          const std::function<void(Index)> &set) {
  const auto get_text = [=] {
    JEBENA_CHECK(get() < Size(choices)) << "--" << name << " holds none of its choices.";
    return choices[get()];
  };
  const auto set_text = [=](std::string_view text) {
    const Index i = std::find(choices.begin(), choices.end(), text) - choices.begin();
    if (i < Size(choices)) set(i);
    return i < Size(choices);
  };
  const std::string list = Join(choices, "|");
  Add({name, help + " [" + list + "]", "one of " + list, get_text, set_text});
}

void OptionSet::Add(Option option) {
  option.name = CanonicalName(option.name);
  JEBENA_CHECK(Find(option.name) < 0) << "--" << option.name << " is registered twice.";
  option.default_text = option.get();
  options_.push_back(std::move(option));
}

Index OptionSet::Find(const std::string &name) const {
  for (Index i = 0; i < NumOptions(); ++i) {
    if (options_[i].name == name) return i;
  }
  return -1;
}

std::string OptionSet::Suggestion(const std::string &unknown_name) const {
  std::string nearest;
  Index least = std::max<Index>(2, Size(unknown_name) / 3) + 1;
  for (const Option &option : options_) {
    Index distance = SpellingDistance(unknown_name, option.name);
    if (option.name.find(unknown_name) != std::string::npos)
      distance = std::min<Index>(distance, 2);
    if (distance < least) {
      least = distance;
      nearest = option.name;
    }
  }
  return nearest.empty() ? "" : " Did you mean --" + nearest + "?";
}

void OptionSet::Apply(std::string_view argument) {
  if (!StartsWith(argument, "--"))
    JEBENA_ERROR << "Expected --name=value, but found " << Quoted(argument) << ".";
  const std::size_t equals = std::min(argument.find('='), argument.size());
  const std::string_view given_name = Trim(argument.substr(0, equals));
  const std::string name = CanonicalName(given_name.substr(2));
  const Index i = Find(name);
  if (i < 0) JEBENA_ERROR << "Unknown option " << Quoted(given_name) << "." << Suggestion(name);

  Option &option = options_[i];
  const bool has_value = equals < argument.size();
  if (!has_value && !option.is_flag)
    JEBENA_ERROR << "--" << name << " needs a value. Write --" << name << "=VALUE, with no space.";
  const std::string_view text = has_value ? Trim(argument.substr(equals + 1)) : "true";
  if (!option.set(text))
    JEBENA_ERROR << "--" << name << " must be " << option.expected << ", but is " << Quoted(text)
                 << ".";
  option.was_set = true;
  option.given_text = option.get();
}

void OptionSet::ReadConfig(Input input) {
  LineReader reader(&input);
  for (std::string line; reader.Next(&line);) {
    const std::string_view setting = Trim(std::string_view{line}.substr(0, line.find('#')));
    if (setting.empty()) continue;
    try {
      if (StartsWith(setting, "--config="))
        JEBENA_ERROR << "One configuration file cannot name another. Give --config twice instead.";
      Apply(Unescape(setting));
    } catch (const Error &error) {
      JEBENA_ERROR << reader.Where() << ": " << error.what();
    }
  }
}

void OptionSet::ReadConfigText(std::string_view text, const std::string &origin) {
  ReadConfig(Input::FromBytes(std::string(text), origin));
}

void OptionSet::ReadConfigFile(const std::string &path) { ReadConfig(Input::FromPath(path)); }

std::string OptionSet::ToConfigText() const {
  std::string text;
  for (Index i = num_built_in_; i < NumOptions(); ++i)
    text += ConfigLine(options_[i].name, options_[i].get());
  return text;
}

std::string OptionSet::GivenAsConfigText() const {
  std::string text;
  for (Index i = num_built_in_; i < NumOptions(); ++i) {
    if (options_[i].was_set) text += ConfigLine(options_[i].name, options_[i].given_text);
  }
  return text;
}

std::string OptionSet::Describe(Index begin, Index end) const {
  constexpr Index kHelpColumn = 34, kWidth = 100;
  std::string text;
  for (Index i = begin; i < end; ++i) {
    std::string line = "  --" + options_[i].name + "=" + options_[i].default_text + " ";
    for (const std::string &word : SplitWords(options_[i].help)) {
      if (Size(line) + Size(word) >= kWidth) text += std::exchange(line, "") + "\n";
      line.resize(std::max(Size(line) + 1, kHelpColumn), ' ');
      line += word;
    }
    text += line + "\n";
  }
  return text;
}

}  // namespace jebena
