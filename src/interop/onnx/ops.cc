#include "interop/onnx/ops.h"

namespace jebena::to_onnx {
namespace {

Value ListOf(Graph *graph, const std::vector<Operand> &integers) {
  std::vector<Value> parts;
  parts.reserve(integers.size());
  for (const Operand &integer : integers) parts.push_back(Unsqueeze(integer.In(graph), {0}));
  return Concat(parts, 0);
}

}  // namespace

Value Operand::In(Graph *graph) const {
  if (const float *real = std::get_if<float>(&value_)) return graph->Float(*real);
  if (const Index *integer = std::get_if<Index>(&value_)) return graph->Integer(*integer);
  return std::get<Value>(value_);
}

Value Apply(const std::string &op, const Value &x) { return x.graph->Op(op, {x}); }

Value Apply(const std::string &op, const Value &a, const Operand &b) {
  return a.graph->Op(op, {a, b.In(a.graph)});
}

Value Cast(const Value &x, Type type) {
  return x.graph->Op("Cast", {x}, {{"to", static_cast<Index>(type)}});
}

Value Sum(const Value &x, Index axis) { return Apply("ReduceSum", x, x.graph->Integers({axis})); }

Value Mean(const Value &x, Index axis) {
  return x.graph->Op("ReduceMean", {x}, {{"axes", Ints{axis}}});
}

Value Largest(const Value &x, Index axis) {
  return x.graph->Op("ReduceMax", {x}, {{"axes", Ints{axis}}});
}

Value Reshape(const Value &x, const Ints &shape) {
  return Apply("Reshape", x, x.graph->Integers(shape));
}

Value ReshapeAtRunTime(const Value &x, const std::vector<Operand> &shape) {
  return Apply("Reshape", x, ListOf(x.graph, shape));
}

Value Transpose(const Value &x, const Ints &order) {
  return x.graph->Op("Transpose", {x}, {{"perm", order}});
}

Value Unsqueeze(const Value &x, const Ints &axes) {
  return Apply("Unsqueeze", x, x.graph->Integers(axes));
}

Value Concat(const std::vector<Value> &parts, Index axis) {
  return parts.front().graph->Op("Concat", parts, {{"axis", axis}});
}

Value Slice(const Value &x, Index axis, Index begin, Index end) {
  Graph &graph = *x.graph;
  return graph.Op("Slice",
                  {x, graph.Integers({begin}), graph.Integers({end}), graph.Integers({axis})});
}

Value SliceAtRunTime(const Value &x, Index axis, const Operand &begin, const Operand &end) {
  return x.graph->Op(
      "Slice", {x, ListOf(x.graph, {begin}), ListOf(x.graph, {end}), x.graph->Integers({axis})});
}

Value Pad(const Value &x, const Ints &pads) { return Apply("Pad", x, x.graph->Integers(pads)); }

Value Gather(const Value &x, Index axis, const Value &indices) {
  return x.graph->Op("Gather", {x, indices}, {{"axis", axis}});
}

Value SizeOf(const Value &x, Index axis) {
  return Gather(Apply("Shape", x), 0, x.graph->Integer(axis));
}

Value Range(const Value &count) {
  Graph &graph = *count.graph;
  return graph.Op("Range", {graph.Integer(0), count, graph.Integer(1)});
}

}  // namespace jebena::to_onnx
