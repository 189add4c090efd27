#pragma once

#include <limits>
#include <string>
#include <vector>

#include "interop/onnx/graph.h"

// ONNX's operators as functions. Axes may be negative, and operands broadcast as in NumPy.
namespace jebena::to_onnx {

inline constexpr Index kToTheEnd = std::numeric_limits<Index>::max();

// A value, or a number that becomes a constant beside one: float32 if it is real, else int64.
class Operand {
 public:
  Operand(Value value) : value_(std::move(value)) {}
  Operand(double number) : value_(static_cast<float>(number)) {}
  Operand(Index number) : value_(number) {}
  Operand(int number) : value_(Index{number}) {}
  Value In(Graph *graph) const;

 private:
  std::variant<Value, float, Index> value_;
};

Value Apply(const std::string &op, const Value &x);
Value Apply(const std::string &op, const Value &a, const Operand &b);

inline Value operator+(const Value &a, const Operand &b) { return Apply("Add", a, b); }
inline Value operator-(const Value &a, const Operand &b) { return Apply("Sub", a, b); }
inline Value operator*(const Value &a, const Operand &b) { return Apply("Mul", a, b); }
// Integers are rounded towards zero.
inline Value operator/(const Value &a, const Operand &b) { return Apply("Div", a, b); }
inline Value operator-(const Value &x) { return Apply("Neg", x); }
inline Value Min(const Value &a, const Operand &b) { return Apply("Min", a, b); }
inline Value Max(const Value &a, const Operand &b) { return Apply("Max", a, b); }
inline Value MatMul(const Value &a, const Value &b) { return Apply("MatMul", a, b); }
inline Value Sqrt(const Value &x) { return Apply("Sqrt", x); }
inline Value Relu(const Value &x) { return Apply("Relu", x); }
inline Value Tanh(const Value &x) { return Apply("Tanh", x); }
inline Value Sigmoid(const Value &x) { return Apply("Sigmoid", x); }
inline Value Softmax(const Value &x) { return Apply("Softmax", x); }  // Over the last axis.
Value Cast(const Value &x, Type type);
inline Value AsFloat(const Value &x) { return Cast(x, Type::kFloat); }
// 1.0 where a < b, and 0.0 elsewhere.
inline Value IsLess(const Value &a, const Operand &b) { return AsFloat(Apply("Less", a, b)); }

// These keep the axis, with a size of 1.
Value Sum(const Value &x, Index axis);
Value Mean(const Value &x, Index axis);
Value Largest(const Value &x, Index axis);

// A size of 0 is that of the same axis of x, and -1 is what remains.
Value Reshape(const Value &x, const Ints &shape);
// The same with sizes that the graph computes, each an integer with no axis.
Value ReshapeAtRunTime(const Value &x, const std::vector<Operand> &shape);
Value Transpose(const Value &x, const Ints &order);
Value Unsqueeze(const Value &x, const Ints &axes);
Value Concat(const std::vector<Value> &parts, Index axis);
Value Slice(const Value &x, Index axis, Index begin, Index end);
Value SliceAtRunTime(const Value &x, Index axis, const Operand &begin, const Operand &end);
// Adds zeros. `pads` has the count before each axis, and then the count after each.
Value Pad(const Value &x, const Ints &pads);
Value Gather(const Value &x, Index axis, const Value &indices);

// An integer with no axis.
Value SizeOf(const Value &x, Index axis);
// 0, 1, ..., count - 1
Value Range(const Value &count);

}  // namespace jebena::to_onnx
