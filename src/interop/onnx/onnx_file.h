#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "base/index.h"

namespace jebena::to_onnx {

using Ints = std::vector<Index>;
enum class Type : Index { kFloat = 1, kInt64 = 7 };  // ONNX's numbers for them.
// The size of an axis, or a name for a size that varies.
using Dim = std::variant<Index, std::string>;
using Attributes = std::map<std::string, std::variant<Index, Ints>>;

// The contents of an ONNX file. sherpa-onnx binds inputs and outputs by position.
struct OnnxFile {
  static constexpr Index kOpset = 13;

  struct Port {
    std::string name;
    Type type;
    std::vector<Dim> dims;
  };
  struct Constant {
    Type type;
    Ints shape;
    std::string bytes;
  };
  struct Node {
    std::string op;
    std::vector<std::string> inputs;
    std::string output;
    Attributes attributes;
  };

  // The file's bytes, after ONNX's checker has passed them. Throws if they exceed the format's
  // 2 GiB.
  std::string Serialize() const;

  std::string name;
  std::vector<Port> inputs, outputs;
  std::map<std::string, Constant> constants;
  std::vector<Node> nodes;  // Each follows those that it reads.
  std::map<std::string, std::string> metadata;
};

// The one function of libjebena_protobuf.so. It gives the bytes, or false and what is wrong.
extern "C" __attribute__((visibility("default"))) bool JebenaSerializeOnnx(const OnnxFile &file,
                                                                           const char *version,
                                                                           std::string *result);

}  // namespace jebena::to_onnx
