#pragma once

#include <memory>
#include <string>

#include "io/safetensors.h"
#include "model/model.h"

namespace jebena {

// A model file that is read to make another model: its weights stay in the file, and take no memory
// of any device.
struct FloatModel {
  // Throws, naming the file, unless it is a whole model, and quantised only if that is allowed.
  explicit FloatModel(const std::string &path, bool allows_quantized = false);

  SafetensorsReader file;
  std::unique_ptr<Device> device;  // Shape-only.
  Model model;
};

}  // namespace jebena
