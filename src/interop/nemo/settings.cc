#include "interop/nemo/settings.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

std::string ScalarText(const nlohmann::json &value) {
  return value.is_string() ? value.get<std::string>() : value.is_structured() ? "" : value.dump();
}

std::optional<std::string> FindInJson(const nlohmann::json &root,
                                      const std::vector<std::string> &keys) {
  const nlohmann::json *node = &root;
  for (const std::string &key : keys) {
    if (!node->contains(key)) return std::nullopt;
    node = &node->at(key);
  }
  if (node->is_null()) return std::nullopt;
  if (!node->is_array()) return ScalarText(*node);
  std::vector<std::string> items;
  for (const nlohmann::json &item : *node) items.push_back(ScalarText(item));
  return Join(items, ",");
}

std::optional<std::string> FindInYaml(const YAML::Node &node, const std::vector<std::string> &keys,
                                      Index depth) {
  if (!node.IsDefined() || node.IsNull()) return std::nullopt;
  if (depth < Size(keys))
    return node.IsMap() ? FindInYaml(node[keys[depth]], keys, depth + 1) : std::nullopt;
  if (!node.IsSequence()) return node.Scalar();
  constexpr Index kMostBytes = 1 << 16;  // Aliases can make a small file into a huge list.
  std::string items;
  for (auto item = node.begin(); item != node.end() && Size(items) < kMostBytes; ++item)
    items += (item == node.begin() ? "" : ",") + item->Scalar();
  return items;
}

}  // namespace

Settings Settings::FromJson(const std::string &text, const std::string &name) {
  const auto root =
      std::make_shared<const nlohmann::json>(nlohmann::json::parse(text, nullptr, false));
  if (!root->is_object()) JEBENA_ERROR << name << " is damaged: it is not a JSON object.";
  return {name, [root](const std::vector<std::string> &keys) { return FindInJson(*root, keys); }};
}

Settings Settings::FromYaml(const std::string &text, const std::string &name) {
  try {
    return {name, [root = YAML::Load(text)](const std::vector<std::string> &keys) {
              return FindInYaml(root, keys, 0);
            }};
  } catch (const YAML::Exception &error) {
    JEBENA_ERROR << name << " is damaged: it is not YAML, in line " << error.mark.line + 1 << ".";
  }
}

std::optional<std::string> Settings::Find(const std::string &path) const {
  return lookup_(Split(path, '.'));
}

std::string Settings::Text(const std::string &path) const {
  if (std::optional<std::string> text = Find(path)) return *std::move(text);
  JEBENA_ERROR << name_ << " lacks " << path << ".";
}

template <class Number>
Number Settings::Parsed(const std::string &path, const std::string &text) const {
  // No size comes near the limit, which lets callers multiply two.
  if (const auto number = ParseNumber<Number>(text); number && *number > -1e9 && *number < 1e9)
    return *number;
  JEBENA_ERROR << name_ << " has " << Quoted(text) << " as " << path
               << ", which is no usable number.";
}

Index Settings::Integer(const std::string &path, std::optional<Index> default_value) const {
  return default_value && !Find(path) ? *default_value : Parsed<Index>(path, Text(path));
}

std::vector<Index> Settings::Integers(const std::string &path) const {
  std::vector<Index> values;
  for (const std::string &item : Split(Text(path), ','))
    values.push_back(Parsed<Index>(path, item));
  return values;
}

double Settings::Real(const std::string &path, double default_value) const {
  return Find(path) ? Parsed<double>(path, Text(path)) : default_value;
}

bool Settings::Flag(const std::string &path, bool default_value) const {
  Expect(path, {"true", "false"});
  return Find(path) ? Lowercase(Text(path)) == "true" : default_value;
}

void Settings::Expect(const std::string &path, const std::vector<std::string> &supported) const {
  const std::optional<std::string> text = Find(path);
  if (!text || std::count(supported.begin(), supported.end(), Lowercase(*text)) > 0) return;
  JEBENA_ERROR << name_ << " has " << Quoted(*text) << " as " << path
               << ". That variant is not supported"
               << (supported.empty() ? "" : ", only " + Join(supported, " or ")) << ".";
}

}  // namespace jebena
