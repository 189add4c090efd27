#pragma once

#include <string>

#include "model/model.h"

namespace jebena {

// For people: "name: value" lines, and with `list_tensors` a line for each parameter.
std::string DescribeModel(const Model &model, bool list_tensors);

}  // namespace jebena
