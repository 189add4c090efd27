#include "train/init/float_model.h"

#include "base/files.h"

namespace jebena {
namespace {

const std::string &NotADirectory(const std::string &path) {
  if (IsDirectory(path))
    JEBENA_ERROR << path << " is a directory. Name a model file, such as final.safetensors.";
  return path;
}

}  // namespace

FloatModel::FloatModel(const std::string &path, bool allows_quantized)
    : file(NotADirectory(path)), device(MakeShapeOnlyDevice()), model(Model::Load(path, *device)) {
  if (model.is_from_quantized_file && !allows_quantized)
    JEBENA_ERROR << path << " is quantised, and has lost the precision that this needs. Use the "
                 << "model that it was made from, and run asr-quantize on the result.";
}

}  // namespace jebena
