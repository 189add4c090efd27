#include "interop/torch/torch_file.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "base/error.h"
#include "base/strings.h"
#include "io/short_floats.h"

namespace jebena {
namespace {

constexpr Index kMaxRank = 8, kMaxNameSize = 1024;
// Of a tensor's offset, sizes and strides, so that no position can overflow.
constexpr Index kMaxExtent = Index{1} << 29;

// Names what people are likely to have in place of a checkpoint.
std::string_view CheckedToBeZip(std::string_view bytes) {
  if (StartsWith(bytes, "PK\x03\x04")) return bytes;
  if (bytes.empty()) JEBENA_ERROR << "It is empty.";
  if (StartsWith(bytes, "version https://git-lfs"))
    JEBENA_ERROR << "It is only a Git LFS pointer. Fetch the checkpoint with 'git lfs pull'.";
  if (StartsWith(bytes, "\x80\x02\x8a\x0a"))
    JEBENA_ERROR << "It has the format of PyTorch before 1.6, which is not supported. "
                 << "Save it again with a later PyTorch.";
  const char *kind = "";
  if (bytes.size() > 8 && bytes.substr(8, 2) == "{\"") kind = ", but a safetensors file";
  if (bytes[0] == '\x08' && bytes.substr(0, 16).find("pytorch") != std::string_view::npos)
    kind = ", but an ONNX model";
  JEBENA_ERROR << "It is not a PyTorch checkpoint" << kind << ": it begins with "
               << Quoted(bytes.substr(0, 16)) << ". Give a file such as pretrained.pt.";
}

std::string FindFolder(const ZipArchive &archive) {
  for (const std::string &name : archive.Names()) {
    std::string folder = name.substr(0, name.find('/') + 1);
    if (name != folder + "data.pkl") continue;
    if (archive.Has(folder + "constants.pkl"))
      JEBENA_ERROR << "It is a TorchScript export, not a checkpoint. "
                   << "Give the pretrained.pt or epoch-N.pt that it was made from.";
    if (archive.Has(folder + "byteorder") && archive.Read(folder + "byteorder") != "little")
      JEBENA_ERROR << "It was saved on a big-endian machine, which is not supported.";
    return folder;
  }
  JEBENA_ERROR << "It is a ZIP archive, but not a PyTorch checkpoint: it has no data.pkl.";
}

bool IsExtent(const PickleObject *object) {
  return object->kind == PickleObject::kInteger && object->integer >= 0 &&
         object->integer <= kMaxExtent;
}

std::optional<std::vector<Index>> ToExtents(const PickleObject &tuple) {
  if (tuple.kind != PickleObject::kContainer || Size(tuple.items) > kMaxRank) return std::nullopt;
  std::vector<Index> extents;
  for (const PickleObject *item : tuple.items) {
    if (!IsExtent(item)) return std::nullopt;
    extents.push_back(item->integer);
  }
  return extents;
}

bool IsCallOf(const PickleObject &object, std::string_view function, Index min_arguments) {
  return object.kind == PickleObject::kCall && object.callee->IsGlobal("torch._utils", function) &&
         Size(object.argument->items) >= min_arguments;
}

// _rebuild_tensor_v2(("storage", type, key, ...), offset, shape, strides, ...)
std::optional<TorchTensor> ToTensor(const PickleObject &object) {
  const PickleObject &call =
      IsCallOf(object, "_rebuild_parameter", 1) ? *object.argument->items[0] : object;
  if (!IsCallOf(call, "_rebuild_tensor_v2", 4)) return std::nullopt;
  const auto &arguments = call.argument->items;
  if (arguments[0]->kind != PickleObject::kPersistent || !IsExtent(arguments[1]))
    return std::nullopt;
  const auto &storage = arguments[0]->argument->items;
  const auto shape = ToExtents(*arguments[2]), strides = ToExtents(*arguments[3]);
  if (storage.size() < 3 || !shape || !strides || shape->size() != strides->size())
    return std::nullopt;
  return TorchTensor{storage[1]->text, storage[2]->text, arguments[1]->integer, *shape, *strides};
}

// In floating point, which cannot overflow.
double CountElements(const TorchTensor &tensor) {
  double count = 1;
  for (const Index size : tensor.shape) count *= static_cast<double>(size);
  return count;
}

template <class Element>
std::vector<double> Gather(const TorchTensor &tensor, const std::string &storage) {
  std::vector<double> values(static_cast<Index>(CountElements(tensor)));
  std::vector<Index> index(tensor.shape.size());
  Index position = tensor.offset;
  for (double &value : values) {
    if (position >= Size(storage) / Index{sizeof(Element)})
      JEBENA_ERROR << "It is damaged: a tensor reaches beyond the " << storage.size()
                   << " bytes of the storage " << Quoted(tensor.storage) << ".";
    Element element;
    std::memcpy(&element, storage.data() + position * sizeof(Element), sizeof(Element));
    value = static_cast<double>(element);
    for (Index axis = Size(index) - 1; axis >= 0; --axis) {
      position += tensor.strides[axis];
      if (++index[axis] < tensor.shape[axis]) break;
      position -= tensor.strides[axis] * tensor.shape[axis];
      index[axis] = 0;
    }
  }
  return values;
}

}  // namespace

TorchFile::TorchFile(std::string_view bytes)
    : num_bytes_(Size(bytes)),
      archive_(CheckedToBeZip(bytes)),
      folder_(FindFolder(archive_)),
      pickle_(archive_.Read(folder_ + "data.pkl")) {}

StateDict TorchFile::Tensors(const PickleObject &dictionary) const {
  StateDict tensors;
  double num_elements = 0;
  for (const auto &[key, value] : dictionary.entries) {
    if (key->kind != PickleObject::kString || Size(key->text) > kMaxNameSize)
      JEBENA_ERROR << "It is damaged: a key of its weights is not a name.";
    const std::optional<TorchTensor> tensor = ToTensor(*value);
    if (!tensor) JEBENA_ERROR << "Its " << Quoted(key->text) << " is not a plain, dense tensor.";
    num_elements += CountElements(*tensor);
    if (num_elements > static_cast<double>(num_bytes_))
      JEBENA_ERROR << "It is damaged: with " << Quoted(key->text)
                   << ", its tensors have more elements than it has bytes.";
    tensors.insert_or_assign(std::string(key->text), *tensor);
  }
  return tensors;
}

std::vector<double> TorchFile::Read(const TorchTensor &tensor) const {
  const std::string storage = archive_.Read(folder_ + "data/" + std::string(tensor.storage));
  if (tensor.type == "FloatStorage") return Gather<float>(tensor, storage);
  if (tensor.type == "DoubleStorage") return Gather<double>(tensor, storage);
  if (tensor.type == "HalfStorage") return Gather<StoredHalf>(tensor, storage);
  if (tensor.type == "BFloat16Storage") return Gather<StoredBfloat16>(tensor, storage);
  JEBENA_ERROR << "It has weights in a " << Quoted(tensor.type)
               << ", but only floating-point ones are supported.";
}

}  // namespace jebena
