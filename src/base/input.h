#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "base/byte_source.h"
#include "base/index.h"

namespace jebena {

class ShellCommand;

// The longest line that is read, in bytes.
inline constexpr Index kMaxLineSize = 1 << 24;

// A Kaldi name for reading, taken apart: "-" or "", "command |", "path:offset", or a path.
struct InputName {
  enum class Kind { kStandardInput, kCommand, kFile };
  Kind kind = Kind::kFile;
  std::string target;  // The command or the path.
  Index offset = -1;   // -1 if the name has none.

  static InputName Parse(const std::string &name);
};

// Buffered bytes from a file, standard input or a command. Failures throw an Error with the name.
class Input {
 public:
  explicit Input(const std::string &kaldi_name) : Input(InputName::Parse(kaldi_name)) {}
  explicit Input(const InputName &name);
  // The path is taken literally.
  static Input FromPath(const std::string &path);
  static Input FromBytes(std::string bytes, std::string name);
  ~Input();
  Input(const Input &) = delete;
  Input &operator=(const Input &) = delete;

  // For messages: the path, "standard input" or "the output of 'command'".
  const std::string &Name() const { return name_; }

  // If gzip, bzip2 or xz data come next, all further reads give what they hold. Damage throws when
  // it is reached, and the checksum is at the end: Close() reads on to there.
  void Decompress();
  // All further reads give UTF-8, with no byte-order mark. Text is in the encoding that its mark
  // says, or else in that of --encoding; but what FromBytes was given is our own, and UTF-8.
  void DecodeText();

  // The next byte, or EOF.
  int Peek() { return begin_ < Size(buffer_) || Fill() ? Byte(begin_) : EOF; }
  int Get() { return begin_ < Size(buffer_) || Fill() ? Byte(begin_++) : EOF; }
  // The next `count` bytes, or fewer at the end, left unread. Valid until the next call.
  std::string_view Peek(Index count);
  // Likewise, as many as are at hand: none only at the end. Skip() passes over some of them.
  std::string_view PeekSome();
  void Skip(Index count) { begin_ += count; }

  // Returns how many bytes there were: fewer than `count` only at the end.
  Index Read(void *data, Index count);
  // Likewise. Memory grows with the bytes that arrive, so `count` may come from a damaged header.
  std::string ReadUpTo(Index count);
  std::string ReadAll();
  // Reads up to a newline, which is dropped. False at the end.
  bool ReadLine(std::string *line);

  // The bytes left in a regular file; -1 for a stream, or if they are unpacked or recoded.
  Index Remaining() const;

  // Waits for a command, and throws if it failed. Reaching the end of its output does so too.
  void Close();

 private:
  Input(std::string bytes, std::string name);
  int Byte(Index i) const { return static_cast<unsigned char>(buffer_[i]); }
  bool Fill();
  Index ReadSome(char *data, Index count);
  Index ReadStored(char *data, Index count);
  void Release();
  ByteSource TakeUnread();

  std::string name_;
  int descriptor_ = -1;
  std::unique_ptr<ShellCommand> command_;
  ByteSource filtered_;  // Set once the stored bytes are unpacked or recoded.
  bool is_utf8_ = false;
  Index unread_in_file_ = -1;
  std::string buffer_;
  Index begin_ = 0;
};

}  // namespace jebena
