#pragma once

#include <string>
#include <vector>

#include "interop/onnx/onnx_file.h"

// The ops here have the names of the tensor engine's, but add nodes to a graph.
namespace jebena::to_onnx {

class Graph;

// A tensor of a graph under construction.
struct Value {
  Graph *graph = nullptr;
  std::string name;
};

// Builds one ONNX file.
class Graph {
 public:
  explicit Graph(const std::string &name) { file_.name = name; }
  Graph(const Graph &) = delete;
  Graph &operator=(const Graph &) = delete;

  Value Input(const std::string &name, Type type, const std::vector<Dim> &dims);
  void Output(const std::string &name, const Value &value, Type type, const std::vector<Dim> &dims);
  void SetMetadata(const std::string &key, const std::string &value) {
    file_.metadata[key] = value;
  }

  // Constants of one name are stored once.
  Value Floats(const Ints &shape, const std::vector<float> &values, const std::string &name = "");
  Value Float(float value);
  Value Integers(const Ints &values);  // One axis.
  Value Integer(Index value);          // No axis.

  // Any operator of the standard that has one result.
  Value Op(const std::string &op, const std::vector<Value> &inputs,
           const Attributes &attributes = {});

  // Gives up the file, less the nodes and constants that no output depends on.
  OnnxFile Finish();

 private:
  template <class Element>
  Value Constant(const std::string &name, Type type, const Ints &shape,
                 const std::vector<Element> &values);

  OnnxFile file_;
};

}  // namespace jebena::to_onnx
