#pragma once

#include <memory>
#include <string>

#include "io/safetensors.h"
#include "model/model.h"

namespace jebena {

// A model file that is read to make another model: its weights stay in the file, and take no memory
// of any device.
struct FloatModel {
  // Throws, naming the file, unless it is a whole model that is not quantised.
  explicit FloatModel(const std::string &path);

  SafetensorsReader file;
  std::unique_ptr<Device> device;  // Shape-only.
  Model model;
};

}  // namespace jebena
