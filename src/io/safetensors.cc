#include "io/safetensors.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "io/short_floats.h"
#include "io/wild_values.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace jebena {
namespace {

using Json = nlohmann::json;
using TensorMap = std::map<std::string, StoredTensor>;
using MetadataMap = std::map<std::string, std::string>;

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Our file formats are little-endian.");

constexpr char kMetadataKey[] = "__metadata__";
constexpr char kChecksumKey[] = "jebena_checksum";
constexpr std::string_view kChecksumPrefix = "jebena-xxh3:";
constexpr Index kLengthBytes = 8, kDataAlignment = 64;
constexpr Index kMaxHeaderBytes = 100'000'000;  // The format's own limit.

struct TypeInfo {
  const char *name;
  Index size;
};
// In StoredType's order.
constexpr std::array<TypeInfo, 8> kTypes = {{{"F32", 4},
                                             {"F64", 8},
                                             {"I32", 4},
                                             {"I64", 8},
                                             {"U8", 1},
                                             {"I8", 1},
                                             {"F16", 2},
                                             {"BF16", 2}}};

const TypeInfo &Info(StoredType type) { return kTypes[static_cast<int>(type)]; }

std::uint64_t Hash(const void *data, Index count) {
  return count > 0 ? XXH3_64bits(data, count) : 0;
}

std::uint64_t HashValues(const StoredTensor &tensor) {
  return Hash(tensor.data, tensor.NumBytes());
}

// The same hash. Each block is also checked while it is in the cache, which spares the loading of
// a model a second pass through memory.
std::uint64_t HashAndInspectValues(StoredTensor *tensor) {
  const Index count = tensor->NumElements();
  if (tensor->type != StoredType::kF32 || count == 0 ||
      reinterpret_cast<std::uintptr_t>(tensor->data) % alignof(float) != 0)
    return HashValues(*tensor);
  constexpr Index kBlockSize = 2048;
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  tensor->is_known_finite = true;
  for (Index first = 0; first < count; first += kBlockSize) {
    const float *block = static_cast<const float *>(tensor->data) + first;
    const Index size = std::min(kBlockSize, count - first);
    XXH3_64bits_update(&state, block, size * sizeof(float));
    tensor->is_known_finite &= FindWildValue(block, size, std::numeric_limits<float>::max()) < 0;
  }
  return XXH3_64bits_digest(&state);
}

// Covers what the file means rather than its layout, so it survives another program's rewriting.
// hash_values(name) gives the hash of that tensor's values.
template <class HashOfName>
std::string Checksum(const MetadataMap &metadata, const TensorMap &tensors,
                     const HashOfName &hash_values) {
  std::uint64_t hash = 0;
  const auto chain = [&hash](std::uint64_t next) {
    const std::array<std::uint64_t, 2> pair = {hash, next};
    hash = Hash(pair.data(), sizeof(pair));
  };
  const auto add = [&chain](const void *data, Index count) { chain(Hash(data, count)); };
  const auto add_text = [&add](std::string_view text) { add(text.data(), Size(text)); };
  for (const auto &[key, value] : metadata) {
    add_text(key);
    add_text(value);
  }
  for (const auto &[name, tensor] : tensors) {
    add_text(name);
    add_text(Info(tensor.type).name);
    add(tensor.shape.data(), Size(tensor.shape) * Index{sizeof(Index)});
    chain(hash_values(name));
  }
  return std::string(kChecksumPrefix) + fmt::format("{:016x}", hash);
}

std::vector<Index> ParseSizes(const Json &entry, const char *field) {
  const auto is_size = [](const Json &item) {
    return item.is_number_unsigned() && item.get<Index>() >= 0;
  };
  const auto list = entry.find(field);
  if (list == entry.end() || !list->is_array() || !std::all_of(list->begin(), list->end(), is_size))
    JEBENA_ERROR << "a tensor has no valid '" << field << "'";
  return list->get<std::vector<Index>>();
}

StoredTensor ParseTensor(const std::string &name, const Json &entry, std::string_view data) {
  const auto dtype = entry.find("dtype");
  if (dtype == entry.end() || !dtype->is_string())
    JEBENA_ERROR << "tensor " << Quoted(name) << " has no type";
  const std::string type_name = dtype->get<std::string>();
  Index type = 0;
  while (type < Size(kTypes) && type_name != kTypes[type].name) ++type;
  if (type == Size(kTypes))
    JEBENA_ERROR << "tensor " << Quoted(name) << " has the unsupported type " << Quoted(type_name);

  const std::vector<Index> shape = ParseSizes(entry, "shape");
  const std::vector<Index> offsets = ParseSizes(entry, "data_offsets");
  Index num_bytes = kTypes[type].size;
  bool overflows = false;
  for (const Index size : shape) overflows |= __builtin_mul_overflow(num_bytes, size, &num_bytes);
  if (overflows || offsets.size() != 2 || offsets[1] - offsets[0] != num_bytes)
    JEBENA_ERROR << "the shape of tensor " << Quoted(name) << " does not match its size";
  if (offsets[1] > Size(data)) JEBENA_ERROR << "it is truncated at tensor " << Quoted(name);
  return {static_cast<StoredType>(type), shape, data.data() + offsets[0]};
}

void CheckTensorsTile(const TensorMap &tensors, std::string_view data) {
  std::vector<std::pair<const char *, Index>> spans;
  for (const auto &[name, tensor] : tensors)
    spans.emplace_back(static_cast<const char *>(tensor.data), tensor.NumBytes());
  std::sort(spans.begin(), spans.end());
  spans.emplace_back(data.data() + data.size(), 0);
  const char *expected = data.data();
  for (const auto &[begin, size] : spans) {
    if (begin != expected) JEBENA_ERROR << "its tensors overlap, or leave bytes over";
    expected += size;
  }
}

// Each level costs the parser many times the byte that opens it.
void CheckNesting(std::string_view json) {
  constexpr Index kMaxDepth = 16;
  Index depth = 0;
  bool is_quoted = false;
  for (Index i = 0; i < Size(json); ++i) {
    const char c = json[i];
    if (c == '\\') ++i;
    if (c == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > kMaxDepth)
      JEBENA_ERROR << "its header is nested more than " << kMaxDepth << " deep";
  }
}

// False if a value cannot be represented.
template <class From, class To>
bool Convert(const void *data, std::vector<To> *values) {
  if constexpr (!std::is_integral_v<From> && std::is_integral_v<To>) {
    return false;
  } else {
    for (Index i = 0; i < Size(*values); ++i) {
      From value;  // Other writers need not align.
      std::memcpy(&value, static_cast<const char *>(data) + i * sizeof(From), sizeof(From));
      // NOLINTBEGIN(bugprone-signed-char-misuse): an int8_t is a number here.
      (*values)[i] = static_cast<To>(value);
      if constexpr (std::is_integral_v<To>) {
        if (static_cast<Index>((*values)[i]) != static_cast<Index>(value)) return false;
      }
      // NOLINTEND(bugprone-signed-char-misuse)
    }
    return true;
  }
}

}  // namespace

Index StoredTensor::NumElements() const {
  Index count = 1;
  for (const Index size : shape) count *= size;
  return count;
}

Index StoredTensor::NumBytes() const { return NumElements() * Info(type).size; }

SafetensorsReader::SafetensorsReader(const std::string &path, bool releases_floats)
    : path_(path), file_(std::make_shared<MappedFile>(path)) {
  try {
    Parse(releases_floats);
  } catch (const Error &error) {
    JEBENA_ERROR << path << " is damaged or is not a safetensors file: " << error.what() << ".";
  }
}

void SafetensorsReader::Parse(bool releases_floats) {
  const std::string_view bytes = file_->Bytes();
  if (Size(bytes) <= kLengthBytes) JEBENA_ERROR << "it has only " << bytes.size() << " bytes";
  Index header_size = 0;
  std::memcpy(&header_size, bytes.data(), kLengthBytes);
  if (bytes[kLengthBytes] != '{' || header_size < 2 || header_size > kMaxHeaderBytes)
    JEBENA_ERROR << "it does not begin with a header";
  if (header_size > Size(bytes) - kLengthBytes) JEBENA_ERROR << "it is truncated in its header";
  const std::string_view text = bytes.substr(kLengthBytes, header_size);
  CheckNesting(text);
  const Json header = Json::parse(text, nullptr, false);
  // The parser takes a zero byte for the end, and would overlook what follows it.
  if (!header.is_object() || text.find('\0') != std::string_view::npos)
    JEBENA_ERROR << "its header is not valid JSON";

  const std::string_view data = bytes.substr(kLengthBytes + header_size);
  for (const auto &[name, entry] : header.items()) {
    if (name != kMetadataKey) {
      tensors_[name] = ParseTensor(name, entry, data);
      continue;
    }
    for (const auto &[key, value] : entry.items()) {
      if (!value.is_string()) JEBENA_ERROR << "its metadata " << Quoted(key) << " is not text";
      metadata_[key] = value.get<std::string>();
    }
  }
  CheckTensorsTile(tensors_, data);

  // Known by its key or by its value, so that damage to one cannot turn the check off.
  const auto entry = std::find_if(metadata_.begin(), metadata_.end(), [](const auto &item) {
    return item.first == kChecksumKey || StartsWith(item.second, kChecksumPrefix);
  });
  if (entry == metadata_.end()) return;
  const auto stored = metadata_.extract(entry);
  // This pass over the file is most of a large model's start.
  const std::vector<std::string> names = Names();
  std::vector<std::uint64_t> hashes(names.size());
  constexpr Index kBytesPerThread = 1 << 22;
  const Index grain = 1 + Size(names) * kBytesPerThread / (Size(data) + 1);
  ParallelFor(Size(names), grain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      StoredTensor &tensor = tensors_.at(names[i]);
      hashes[i] = HashAndInspectValues(&tensor);
      if (releases_floats && tensor.type == StoredType::kF32) ReleasePages(names[i]);
    }
  });
  const auto hash_values = [&](const std::string &name) {
    return hashes[std::lower_bound(names.begin(), names.end(), name) - names.begin()];
  };
  if (stored.key() != kChecksumKey || stored.mapped() != Checksum(metadata_, tensors_, hash_values))
    JEBENA_ERROR << "its contents do not match its checksum";
}

const std::string &SafetensorsReader::Metadata(const std::string &key) const {
  const auto entry = metadata_.find(key);
  if (entry == metadata_.end()) JEBENA_ERROR << path_ << " has no metadata " << Quoted(key) << ".";
  return entry->second;
}

std::vector<std::string> SafetensorsReader::Names() const {
  std::vector<std::string> names;
  names.reserve(tensors_.size());
  for (const auto &entry : tensors_) names.push_back(entry.first);
  return names;
}

const StoredTensor &SafetensorsReader::Get(const std::string &name) const {
  const auto entry = tensors_.find(name);
  if (entry == tensors_.end()) JEBENA_ERROR << path_ << " has no tensor " << Quoted(name) << ".";
  return entry->second;
}

void SafetensorsReader::ReleasePages(const std::string &name) const {
  const StoredTensor &tensor = Get(name);
  file_->ReleasePages(std::string_view(static_cast<const char *>(tensor.data), tensor.NumBytes()));
}

template <class T>
std::vector<T> SafetensorsReader::Read(const std::string &name) const {
  constexpr std::array kConverters = {Convert<float, T>,        Convert<double, T>,
                                      Convert<std::int32_t, T>, Convert<std::int64_t, T>,
                                      Convert<std::uint8_t, T>, Convert<std::int8_t, T>,
                                      Convert<StoredHalf, T>,   Convert<StoredBfloat16, T>};
  const StoredTensor &tensor = Get(name);
  std::vector<T> values(tensor.NumElements());
  if (!kConverters[static_cast<int>(tensor.type)](tensor.data, &values))
    JEBENA_ERROR << path_ << ": The " << Info(tensor.type).name << " values of tensor "
                 << Quoted(name) << " cannot be read as " << Info(StoredTypeOf<T>()).name << ".";
  return values;
}

template std::vector<float> SafetensorsReader::Read(const std::string &) const;
template std::vector<double> SafetensorsReader::Read(const std::string &) const;
template std::vector<std::int32_t> SafetensorsReader::Read(const std::string &) const;
template std::vector<std::int64_t> SafetensorsReader::Read(const std::string &) const;
template std::vector<std::uint8_t> SafetensorsReader::Read(const std::string &) const;
template std::vector<std::int8_t> SafetensorsReader::Read(const std::string &) const;

void SafetensorsWriter::SetMetadata(const std::string &key, const std::string &value) {
  JEBENA_CHECK(key != kChecksumKey && !StartsWith(value, kChecksumPrefix));
  metadata_[key] = value;
}

void SafetensorsWriter::Add(const std::string &name, const StoredTensor &tensor) {
  const bool is_new = name != kMetadataKey && tensors_.emplace(name, tensor).second;
  JEBENA_CHECK(is_new) << "Tensor " << name << " is added twice.";
}

void SafetensorsWriter::Keep(const std::string &name, const StoredTensor &tensor, Index count,
                             std::shared_ptr<const void> owner) {
  JEBENA_CHECK_EQ(tensor.NumElements(), count) << "Tensor " << name << " does not fit its shape.";
  Add(name, tensor);
  owners_.push_back(std::move(owner));
}

void SafetensorsWriter::Write(const std::string &path, FileKind kind) const {
  Json header;
  header[kMetadataKey] = metadata_;
  header[kMetadataKey][kChecksumKey] = Checksum(
      metadata_, tensors_, [&](const std::string &name) { return HashValues(tensors_.at(name)); });
  // The format allows no gaps. Tensors of whole cache lines come first, and so start on one. The
  // rest follow with the widest types first, so each is aligned for its own.
  const auto alignment = [](const StoredTensor &tensor) {
    return tensor.NumBytes() % kDataAlignment == 0 ? kDataAlignment : Info(tensor.type).size;
  };
  std::vector<const StoredTensor *> order;
  Index offset = 0;
  for (const Index width : std::array<Index, 4>{kDataAlignment, 8, 4, 1}) {
    for (const auto &[name, tensor] : tensors_) {
      if (alignment(tensor) != width) continue;
      header[name] = {{"dtype", Info(tensor.type).name},
                      {"shape", tensor.shape},
                      {"data_offsets", {offset, offset + tensor.NumBytes()}}};
      offset += tensor.NumBytes();
      order.push_back(&tensor);
    }
  }
  std::string text = header.dump();
  const Index header_size = RoundUp(kLengthBytes + Size(text), kDataAlignment) - kLengthBytes;
  text.resize(header_size, ' ');

  Output output = Output::ToPath(path, kind);
  output.Write(&header_size, kLengthBytes);
  output.Write(text);
  for (const StoredTensor *tensor : order) output.Write(tensor->data, tensor->NumBytes());
  output.Close();
}

}  // namespace jebena
