#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "base/file_kind.h"
#include "base/index.h"

namespace jebena {

class ShellCommand;

// Bytes to a Kaldi name for writing: "-" or "", "| command", or a path. A regular file (also behind
// a symbolic link) appears whole at Close(), or not at all. Pipes, FIFOs and devices get each
// Write() at once. Failures throw an Error with the name and the cause. base/overwrite.h says
// which files it refuses to replace.
class Output {
 public:
  explicit Output(const std::string &kaldi_name, FileKind kind = FileKind::kUnchecked);
  // The path is taken literally.
  static Output ToPath(const std::string &path, FileKind kind = FileKind::kUnchecked);
  // For what cannot be made again: each Write() reaches the file at once, and stays there whatever
  // follows. Without --overwrite, an earlier file of that name is kept under a numbered one.
  static Output Live(const std::string &path);
  ~Output();
  Output(const Output &) = delete;
  Output &operator=(const Output &) = delete;

  const std::string &Name() const { return name_; }
  bool IsRegularFile() const { return !final_path_.empty(); }
  // The number of bytes written so far.
  Index Position() const { return position_; }

  // For a file that may be huge: it goes to the disk as it grows, and leaves the page cache.
  void StreamToDisk() { streams_to_disk_ = IsRegularFile(); }

  void Write(std::string_view bytes);
  void Write(const void *data, Index count);

  // Does all of closing that a full disk can fail, but leaves the file hidden. To make several
  // files appear together, Finish() each and then Close() each.
  void Finish();
  void Close();

 private:
  struct Literal {};
  struct Unbuffered {};
  Output(const std::string &path, FileKind kind, Literal);
  Output(const std::string &path, Unbuffered);
  void OpenPath(const std::string &path, FileKind kind);
  void OpenTemporary(const std::string &target);
  void CompareWithOld(std::string_view bytes);
  void WriteThrough(std::string_view bytes);
  [[noreturn]] void Fail() const;

  std::string name_, final_path_, temporary_path_;
  int descriptor_ = -1;
  std::unique_ptr<ShellCommand> command_;
  std::string buffer_;
  Index position_ = 0, streamed_position_ = 0;
  bool is_checked_ = false, streams_to_disk_ = false;
  // If only the same bytes may replace the old file: the error for others, and its unmatched rest.
  std::string objection_;
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> old_file_{nullptr, std::fclose};
};

// Deletes the temporary files of all open Outputs, and says whether there were any. It is for
// signal handlers that end the process.
bool RemoveUnfinishedOutputs();

// Deletes the temporary files that killed processes left in a directory that only we now write to.
void RemoveAbandonedOutputs(const std::string &directory);

}  // namespace jebena
