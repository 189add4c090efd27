#include "segment/record_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/random.h"

namespace jebena {
namespace {

struct RecordHeader {
  Index size;
  std::uint64_t checksum;
};
constexpr Index kRecordHeaderSize = sizeof(RecordHeader);

}  // namespace

RecordLog::RecordLog(std::string path)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)) {
  if (descriptor_ < 0) ThrowSystemError(errno, "Cannot open " + path_);
  const Index file_size = lseek(descriptor_, 0, SEEK_END);
  while (starts_.back() + kRecordHeaderSize <= file_size) {
    RecordHeader header{};
    const std::string bytes = ReadAt(starts_.back(), kRecordHeaderSize);
    std::memcpy(&header, bytes.data(), bytes.size());
    const Index body = starts_.back() + kRecordHeaderSize;
    if (header.size < 0 || header.size > file_size - body ||
        RandomKey::Hash(ReadAt(body, header.size)) != header.checksum)
      break;
    starts_.push_back(body + header.size);
  }
  if (starts_.back() < file_size) Truncate(NumRecords());
}

RecordLog::~RecordLog() { close(descriptor_); }

std::string RecordLog::ReadAt(Index at, Index count) const {
  std::string bytes(count, '\0');
  const Index num_read = pread(descriptor_, bytes.data(), count, at);
  if (num_read < 0) ThrowSystemError(errno, "Cannot read " + path_);
  bytes.resize(num_read);
  return bytes;
}

std::string RecordLog::Read(Index record) const {
  const Index body = starts_.at(record) + kRecordHeaderSize;
  return ReadAt(body, starts_.at(record + 1) - body);
}

void RecordLog::Append(std::string_view bytes) {
  const RecordHeader header{Size(bytes), RandomKey::Hash(bytes)};
  std::string record(reinterpret_cast<const char *>(&header), kRecordHeaderSize);
  record += bytes;
  for (Index done = 0; done < Size(record);) {
    const Index count =
        pwrite(descriptor_, record.data() + done, Size(record) - done, starts_.back() + done);
    if (count < 0 && errno != EINTR) ThrowSystemError(errno, "Cannot write " + path_);
    done += std::max<Index>(count, 0);
  }
  starts_.push_back(starts_.back() + Size(record));
}

void RecordLog::Truncate(Index num_records) {
  starts_.resize(num_records + 1);
  if (ftruncate(descriptor_, starts_.back()) != 0) ThrowSystemError(errno, "Cannot write " + path_);
}

}  // namespace jebena
