#pragma once

#include <sys/stat.h>

#include <string>
#include <string_view>

#include "base/file_kind.h"

// What a tool may replace. Output applies these rules:
//  1. Never a file that the tool reads.
//  2. Without --overwrite, no file of another kind than it writes.
//  3. Without --overwrite, no transcript beside its audio, such as a.txt beside a.wav.
// Rules 2 and 3 let text be replaced by the same bytes, so that a command can be run again.

namespace jebena {

class OptionSet;

struct OverwriteOptions {
  bool overwrite = false;

  void Register(OptionSet *options);
  static OverwriteOptions &Global();
};

// RunTool calls this. In a program that runs for ever, the record of inputs would only grow.
void StartNotingInputs();

// Each records files that the tool reads, or that a table of its inputs names. Input and MappedFile
// record their own. Any thread may call them, and a file need not exist.
void NoteInput(const struct stat &status);
void NoteInput(const std::string &path);
// For a name as a script gives it: a path, with an offset or a range or none, or a command.
void NoteInputAt(const std::string &location);
// A command is taken to read every file that one of its words names, also through a script.
void NoteInputsOfCommand(std::string_view command);

// All that a Kaldi script names. It is read for that only if a file is about to be replaced.
void NoteScriptEntries(const std::string &script_path);
// A recording whose name may not look like one. Transcripts beside it fall under rule 3.
void NoteRecording(const std::string &path);

// While one exists, what this thread reads is no input, as when a tool looks at its earlier output.
class OutputInspection {
 public:
  OutputInspection();
  ~OutputInspection();
  OutputInspection(const OutputInspection &) = delete;
  OutputInspection &operator=(const OutputInspection &) = delete;
};

// Throws if rule 1 forbids replacing the file.
void CheckIsNoInput(const std::string &path);

// The error for replacing the file, which exists, with other bytes; empty if that is allowed.
// Throws at once if the file cannot be what the same command wrote before.
std::string ObjectionToReplacing(const std::string &path, FileKind kind);

}  // namespace jebena
