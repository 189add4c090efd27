#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "base/file_kind.h"
#include "base/index.h"

// The safetensors format: a 64-bit length, a JSON header of that length, and the tensors' bytes.

namespace jebena {

class MappedFile;

enum class StoredType { kF32, kF64, kI32, kI64, kU8, kI8, kF16, kBf16 };

template <class T>
constexpr StoredType StoredTypeOf() {
  if constexpr (std::is_same_v<T, float>) {
    return StoredType::kF32;
  } else if constexpr (std::is_same_v<T, double>) {
    return StoredType::kF64;
  } else if constexpr (std::is_same_v<T, std::int32_t>) {
    return StoredType::kI32;
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    return StoredType::kI64;
  } else if constexpr (std::is_same_v<T, std::int8_t>) {
    return StoredType::kI8;
  } else {
    static_assert(std::is_same_v<T, std::uint8_t>);
    return StoredType::kU8;
  }
}

// A row-major tensor whose bytes belong to someone else.
struct StoredTensor {
  StoredType type = StoredType::kF32;
  std::vector<Index> shape;    // Empty for a scalar.
  const void *data = nullptr;  // Aligned for its type, in files that we wrote.
  // Set by the reader for float32 with no infinity or NaN, if it passed over them for a checksum.
  bool is_known_finite = false;

  Index NumElements() const;
  Index NumBytes() const;
};

// Maps a file and validates it, with its checksum if it has one. Copies share the mapping.
class SafetensorsReader {
 public:
  // With `releases_floats`, the checksum leaves no float32 tensor in this process's memory.
  explicit SafetensorsReader(const std::string &path, bool releases_floats = false);

  const std::string &Path() const { return path_; }
  const std::shared_ptr<const MappedFile> &File() const { return file_; }

  // Without the checksum.
  const std::map<std::string, std::string> &Metadata() const { return metadata_; }
  // Throws if the key is missing.
  const std::string &Metadata(const std::string &key) const;

  bool Has(const std::string &name) const { return tensors_.count(name) > 0; }
  std::vector<std::string> Names() const;  // Sorted.

  // These throw if the tensor is missing.
  const StoredTensor &Get(const std::string &name) const;
  const std::vector<Index> &Shape(const std::string &name) const { return Get(name).shape; }
  // Converts to T, one of the stored types. Integers must fit, and cannot come from reals.
  template <class T>
  std::vector<T> Read(const std::string &name) const;
  // The same without a copy, unless the elements are of another type or are misaligned. The result
  // keeps the file mapped.
  template <class T>
  std::shared_ptr<const T> Map(const std::string &name) const {
    const StoredTensor &tensor = Get(name);
    if (tensor.type == StoredTypeOf<T>() &&
        reinterpret_cast<std::uintptr_t>(tensor.data) % alignof(T) == 0)
      return {file_, static_cast<const T *>(tensor.data)};
    const auto copy = std::make_shared<std::vector<T>>(Read<T>(name));
    return {copy, copy->data()};
  }

  // Gives back the memory of a tensor that has been read. It can still be read again.
  void ReleasePages(const std::string &name) const;

 private:
  void Parse(bool releases_floats);

  std::string path_;
  std::shared_ptr<const MappedFile> file_;
  std::map<std::string, std::string> metadata_;
  std::map<std::string, StoredTensor> tensors_;
};

// Collects tensors, then writes them with a checksum. Equal contents give equal bytes.
class SafetensorsWriter {
 public:
  // Both must be UTF-8; store other bytes as a U8 tensor.
  void SetMetadata(const std::string &key, const std::string &value);

  // These two borrow the data, which must last until Write().
  void Add(const std::string &name, const StoredTensor &tensor);
  template <class T>
  void Add(const std::string &name, const std::vector<Index> &shape, const T *data) {
    Add(name, StoredTensor{StoredTypeOf<T>(), shape, data});
  }
  // This one keeps the values.
  template <class T>
  void Add(const std::string &name, const std::vector<Index> &shape, std::vector<T> values) {
    const auto kept = std::make_shared<std::vector<T>>(std::move(values));
    Keep(name, StoredTensor{StoredTypeOf<T>(), shape, kept->data()}, Size(*kept), kept);
  }

  // The file appears whole or not at all.
  void Write(const std::string &path, FileKind kind = FileKind::kUnchecked) const;

 private:
  void Keep(const std::string &name, const StoredTensor &tensor, Index count,
            std::shared_ptr<const void> owner);

  std::map<std::string, std::string> metadata_;
  std::map<std::string, StoredTensor> tensors_;
  std::vector<std::shared_ptr<const void>> owners_;
};

}  // namespace jebena
