#include "interop/onnx/graph.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/error.h"

namespace jebena::to_onnx {

Value Graph::Input(const std::string &name, Type type, const std::vector<Dim> &dims) {
  file_.inputs.push_back({name, type, dims});
  return {this, name};
}

void Graph::Output(const std::string &name, const Value &value, Type type,
                   const std::vector<Dim> &dims) {
  Op("Identity", {value});
  file_.nodes.back().output = name;
  file_.outputs.push_back({name, type, dims});
}

template <class Element>
Value Graph::Constant(const std::string &name, Type type, const Ints &shape,
                      const std::vector<Element> &values) {
  std::string bytes(reinterpret_cast<const char *>(values.data()), values.size() * sizeof(Element));
  file_.constants[name] = {type, shape, std::move(bytes)};
  return {this, name};
}

Value Graph::Floats(const Ints &shape, const std::vector<float> &values, const std::string &name) {
  return Constant(name.empty() ? fmt::format("table_{}", file_.constants.size()) : name,
                  Type::kFloat, shape, values);
}

Value Graph::Float(float value) { return Floats({}, {value}, fmt::format("float({})", value)); }

Value Graph::Integers(const Ints &values) {
  return Constant(fmt::format("ints({})", fmt::join(values, ",")), Type::kInt64, {Size(values)},
                  values);
}

Value Graph::Integer(Index value) {
  return Constant(fmt::format("int({})", value), Type::kInt64, {}, Ints{value});
}

Value Graph::Op(const std::string &op, const std::vector<Value> &inputs,
                const Attributes &attributes) {
  OnnxFile::Node node{op, {}, fmt::format("{}_{}", op, file_.nodes.size()), attributes};
  for (const Value &input : inputs) {
    JEBENA_CHECK(input.graph == this) << "An input of " << op << " is of no graph, or another.";
    node.inputs.push_back(input.name);
  }
  return {this, file_.nodes.emplace_back(std::move(node)).output};
}

OnnxFile Graph::Finish() {
  std::set<std::string> needed;
  for (const OnnxFile::Port &output : file_.outputs) needed.insert(output.name);
  std::vector<OnnxFile::Node> &nodes = file_.nodes;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node)
    if (needed.count(node->output) > 0) needed.insert(node->inputs.begin(), node->inputs.end());

  const auto is_unused = [&](const OnnxFile::Node &node) { return needed.count(node.output) == 0; };
  nodes.erase(std::remove_if(nodes.begin(), nodes.end(), is_unused), nodes.end());
  for (auto entry = file_.constants.begin(); entry != file_.constants.end();)
    entry = needed.count(entry->first) > 0 ? std::next(entry) : file_.constants.erase(entry);
  return std::move(file_);
}

}  // namespace jebena::to_onnx
