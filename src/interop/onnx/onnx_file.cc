#include "interop/onnx/onnx_file.h"

#include <dlfcn.h>

#include "base/command_line.h"
#include "base/error.h"
#include "base/files.h"

namespace jebena::to_onnx {

std::string OnnxFile::Serialize() const {
  constexpr Index kMaxMib = 2040;  // The rest is for the nodes.
  Index num_bytes = 0;
  for (const auto &entry : constants) num_bytes += Size(entry.second.bytes);
  if ((num_bytes >> 20) >= kMaxMib)
    JEBENA_ERROR << "The " << name << " takes " << (num_bytes >> 20) << " MiB, but an ONNX file "
                 << "holds less than " << kMaxMib << ". Train a smaller --size.";

  // Debian's SentencePiece exports an older copy of Protocol Buffers under the same names. Linked
  // into one program, each would call the other's functions. Deep binding keeps them apart.
  void *library =
      dlopen(BesideLibrary("libjebena_protobuf.so").c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  void *function = library != nullptr ? dlsym(library, "JebenaSerializeOnnx") : nullptr;
  if (function == nullptr) JEBENA_MACHINE_ERROR << "ONNX cannot be loaded: " << dlerror() << ".";
  std::string result;
  const auto serialize = reinterpret_cast<decltype(&JebenaSerializeOnnx)>(function);
  JEBENA_CHECK(serialize(*this, Version(), &result)) << result;
  return result;
}

}  // namespace jebena::to_onnx
