// The only user of ONNX and Protocol Buffers. It must not link to libjebena.so; onnx_file.cc says
// why.

#include <onnx/checker.h>

#include "interop/onnx/onnx_file.h"

namespace jebena::to_onnx {
namespace {

constexpr Index kIrVersion = 7;  // The first with our opset.

void Fill(const OnnxFile::Port &port, onnx::ValueInfoProto *proto) {
  proto->set_name(port.name);
  onnx::TypeProto::Tensor *tensor = proto->mutable_type()->mutable_tensor_type();
  tensor->set_elem_type(static_cast<int>(port.type));
  for (const Dim &dim : port.dims) {
    onnx::TensorShapeProto::Dimension *axis = tensor->mutable_shape()->add_dim();
    if (const Index *size = std::get_if<Index>(&dim)) {
      axis->set_dim_value(*size);
    } else {
      axis->set_dim_param(std::get<std::string>(dim));
    }
  }
}

void Fill(const std::string &name, const OnnxFile::Constant &constant, onnx::TensorProto *proto) {
  proto->set_name(name);
  proto->set_data_type(static_cast<int>(constant.type));
  for (const Index size : constant.shape) proto->add_dims(size);
  proto->set_raw_data(constant.bytes);
}

void Fill(const OnnxFile::Node &node, onnx::NodeProto *proto) {
  proto->set_op_type(node.op);
  proto->set_name(node.output);
  for (const std::string &input : node.inputs) proto->add_input(input);
  proto->add_output(node.output);
  for (const auto &[name, value] : node.attributes) {
    onnx::AttributeProto *attribute = proto->add_attribute();
    attribute->set_name(name);
    if (const Index *number = std::get_if<Index>(&value)) {
      attribute->set_type(onnx::AttributeProto::INT);
      attribute->set_i(*number);
    } else {
      attribute->set_type(onnx::AttributeProto::INTS);
      for (const Index element : std::get<Ints>(value)) attribute->add_ints(element);
    }
  }
}

}  // namespace

bool JebenaSerializeOnnx(const OnnxFile &file, const char *version, std::string *result) {
  onnx::ModelProto model;
  model.set_ir_version(kIrVersion);
  model.add_opset_import()->set_version(OnnxFile::kOpset);
  model.set_producer_name("jebena");
  model.set_producer_version(version);
  for (const auto &[key, value] : file.metadata) {
    onnx::StringStringEntryProto *entry = model.add_metadata_props();
    entry->set_key(key);
    entry->set_value(value);
  }
  onnx::GraphProto &graph = *model.mutable_graph();
  graph.set_name(file.name);
  for (const OnnxFile::Port &port : file.inputs) Fill(port, graph.add_input());
  for (const OnnxFile::Port &port : file.outputs) Fill(port, graph.add_output());
  for (const auto &[name, constant] : file.constants) Fill(name, constant, graph.add_initializer());
  for (const OnnxFile::Node &node : file.nodes) Fill(node, graph.add_node());

  try {
    onnx::checker::check_model(model);
  } catch (const std::runtime_error &error) {
    *result = error.what();
    return false;
  }
  return model.SerializeToString(result);
}

}  // namespace jebena::to_onnx
