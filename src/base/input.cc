#include "base/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <exception>
#include <limits>
#include <utility>

#include "base/decompressor.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/overwrite.h"
#include "base/run_tool.h"
#include "base/shell_command.h"
#include "base/strings.h"

namespace jebena {
namespace {

// Small, since many readers want just a header. Large reads bypass the buffer.
constexpr Index kReadBlockSize = 8192;

}  // namespace

InputName InputName::Parse(const std::string &name) {
  if (name.empty() || name == "-") return {Kind::kStandardInput, "", -1};
  const std::string_view trimmed = Trim(name);
  if (StartsWith(trimmed, "|"))
    JEBENA_ERROR << "Cannot read " << Quoted(name) << ": a command to read from ends in '|'.";
  if (EndsWith(trimmed, "|"))
    return {Kind::kCommand, std::string(Trim(trimmed.substr(0, trimmed.size() - 1))), -1};
  const std::size_t colon = name.find_last_not_of("0123456789");
  if (colon != std::string::npos && name[colon] == ':') {
    if (const auto offset = ParseNumber<Index>(std::string_view{name}.substr(colon + 1)))
      return {Kind::kFile, name.substr(0, colon), *offset};
  }
  return {Kind::kFile, name, -1};
}

Input::Input(const InputName &name) : name_(name.target) {
  if (name.kind == InputName::Kind::kCommand) {
    name_ = "the output of " + Quoted(name.target);
    NoteInputsOfCommand(name.target);
    command_ = std::make_unique<ShellCommand>(name.target, ShellCommand::Pipe::kFromOutput, name_);
    descriptor_ = command_->Descriptor();
    return;
  }
  if (name.kind == InputName::Kind::kStandardInput) {
    name_ = "standard input";
    descriptor_ = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  } else {
    descriptor_ = open(name.target.c_str(), O_RDONLY | O_CLOEXEC);
  }
  const auto fail = [this](int code) {
    Release();
    ThrowSystemError(code, "Cannot read " + name_);
  };
  struct stat status {};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) fail(errno);
  if (S_ISDIR(status.st_mode)) fail(EISDIR);
  NoteInput(status);
  if (name.offset >= 0) {
    name_ += ":" + NumberToText(name.offset);
    if (S_ISREG(status.st_mode) && name.offset > status.st_size) {
      Release();
      JEBENA_ERROR << "Cannot read " << name_ << ": the file has only " << status.st_size
                   << " bytes; it is truncated.";
    }
    if (lseek(descriptor_, name.offset, SEEK_SET) < 0) fail(errno);
  }
  if (S_ISREG(status.st_mode)) unread_in_file_ = status.st_size - lseek(descriptor_, 0, SEEK_CUR);
}

Input::Input(std::string bytes, std::string name)
    : name_(std::move(name)), is_utf8_(true), unread_in_file_(0), buffer_(std::move(bytes)) {}

Input Input::FromPath(const std::string &path) {
  return Input(InputName{InputName::Kind::kFile, path, -1});
}

Input Input::FromBytes(std::string bytes, std::string name) {
  return {std::move(bytes), std::move(name)};
}

Input::~Input() {
  if (std::uncaught_exceptions() > 0) NoteFailedInput(name_);
  Release();
}

void Input::Release() {
  if (command_ == nullptr && descriptor_ >= 0) close(descriptor_);
  descriptor_ = -1;
  command_.reset();
}

void Input::Close() {
  // Output left unread would fail the command, through no fault of its own.
  while ((command_ != nullptr || filtered_) && Fill()) begin_ = Size(buffer_);
  Release();
}

void Input::Decompress() {
  // Looking further than need be would hold up someone who types lines.
  if (Peek() != 0x1f && Peek() != 0xfd && Peek(3) != "BZh") return;
  const std::string start(Peek(kCompressionMagicSize));
  if (IsCompressed(start)) filtered_ = Decompressor(start, TakeUnread(), name_);
}

void Input::DecodeText() {
  const ByteOrderMark mark = ByteOrderMark::At(Peek(ByteOrderMark::kMaxSize));
  Skip(mark.size);
  if (std::exchange(is_utf8_, true) && mark.size == 0) return;
  const std::string encoding = mark.size > 0 ? mark.encoding : EncodingOptions::Global().encoding;
  if (!IsUtf8(encoding)) filtered_ = Utf8Converter(encoding, TakeUnread(), name_);
}

// All that is still to be read, for a filter to read in our place.
ByteSource Input::TakeUnread() {
  std::string buffered = buffer_.substr(std::exchange(begin_, Size(buffer_)));
  unread_in_file_ = -1;
  return [this, buffered, used = Index{0}, inner = filtered_](char *data, Index count) mutable {
    if (used == Size(buffered)) return inner ? inner(data, count) : ReadStored(data, count);
    count = static_cast<Index>(buffered.copy(data, count, used));
    used += count;
    return count;
  };
}

// 0 at the end.
Index Input::ReadSome(char *data, Index count) {
  return filtered_ ? filtered_(data, count) : ReadStored(data, count);
}

// One system call's worth.
Index Input::ReadStored(char *data, Index count) {
  if (descriptor_ < 0) return 0;
  if (command_ != nullptr) command_->AwaitOutput();
  Index num_read = read(descriptor_, data, count);
  while (num_read < 0 && errno == EINTR) num_read = read(descriptor_, data, count);
  if (num_read < 0) ThrowSystemError(errno, "Cannot read " + name_);
  if (num_read == 0 && command_ != nullptr) {
    descriptor_ = -1;
    command_->Finish();
  }
  if (num_read == 0) Release();
  if (unread_in_file_ > 0) unread_in_file_ = std::max<Index>(unread_in_file_ - num_read, 0);
  return num_read;
}

// Adds to the unread bytes. False at the end.
bool Input::Fill() {
  char block[kReadBlockSize];
  const Index num_read = ReadSome(block, kReadBlockSize);
  buffer_.erase(0, std::exchange(begin_, 0));
  buffer_.append(block, num_read);
  return num_read > 0;
}

std::string_view Input::Peek(Index count) {
  while (Size(buffer_) - begin_ < count && Fill()) {
  }
  return std::string_view{buffer_}.substr(begin_, count);
}

std::string_view Input::PeekSome() {
  Peek();
  return std::string_view{buffer_}.substr(begin_);
}

Index Input::Read(void *data, Index count) {
  char *bytes = static_cast<char *>(data);
  if (count < kReadBlockSize) Peek(count);
  Index done = static_cast<Index>(buffer_.copy(bytes, count, begin_));
  begin_ += done;
  while (done < count) {
    const Index num_read = ReadSome(bytes + done, count - done);
    if (num_read == 0) break;
    done += num_read;
  }
  return done;
}

std::string Input::ReadUpTo(Index count) {
  std::string bytes;
  while (Size(bytes) < count && Peek() != EOF) {
    const Index done = Size(bytes);
    const Index step =
        std::min(count - done, Remaining() > 0 ? Remaining() : done + kReadBlockSize);
    bytes.resize(done + step);
    bytes.resize(done + Read(&bytes[done], step));
  }
  return bytes;
}

std::string Input::ReadAll() { return ReadUpTo(std::numeric_limits<Index>::max()); }

bool Input::ReadLine(std::string *line) {
  line->clear();
  while (Peek() != EOF) {
    const std::size_t end = std::min(buffer_.find('\n', begin_), buffer_.size());
    line->append(buffer_, begin_, end - begin_);
    begin_ = static_cast<Index>(end);
    if (Size(*line) > kMaxLineSize)
      JEBENA_ERROR << name_ << " has a line of more than " << kMaxLineSize << " bytes, the limit.";
    if (end < buffer_.size()) {
      ++begin_;
      return true;
    }
  }
  return !line->empty();
}

Index Input::Remaining() const {
  return unread_in_file_ < 0 ? -1 : unread_in_file_ + Size(buffer_) - begin_;
}

}  // namespace jebena
