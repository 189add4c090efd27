#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/output.h"
#include "recognizer/output/dialogue.h"
#include "recognizer/output/formatter.h"

namespace jebena {

struct OutputOptions {
  ResultFormat format = ResultFormat::kText;
  std::string directory;

  void Register(OptionSet *options);
  // Throws if subtitles of several recordings would run together.
  void Check(bool has_several_recordings) const;
};

FileKind KindOf(ResultFormat format);

// A path or an id as the name of a file of its own: "/" and "%" are percent-encoded.
std::string FileNameFor(const std::string &name);

// Writes passages as they come, to one output or to a file for each signal. Channels that are
// decoded one by one make a dialogue, except in CTM, whose readers want one channel after the
// other.
class ResultWriter {
 public:
  using Naming = std::function<SignalName(const Origin &)>;
  using FileNaming = std::function<std::string(const Origin &)>;  // With no extension.

  ResultWriter(ResultFormat format, Naming name, Output *output);
  // The files of inputs that `is_live` picks are on disk as they grow.
  ResultWriter(const OutputOptions &options, Naming name, FileNaming file_name,
               std::function<bool(const Origin &)> is_live = {});

  void Add(const Origin &origin, const Passage &passage);
  void Finish(const Origin &origin);
  // One that calls those two. With `is_streaming`, lines of JSON do not wait for the other
  // channels.
  Listener Listen(bool writes_guesses, bool is_streaming);
  // The current input has failed. What it has written to one output or to a live file stays; its
  // other files never appear.
  void Abandon();

 private:
  struct Track {
    Formatter formatter;
    std::unique_ptr<Output> file{};
    std::string waiting{};  // Until the channels before it are done.
  };

  Track &TrackOf(const Origin &origin);
  void Write(const Origin &origin, const std::string &text);
  void CloseTrack(const Origin &origin, const std::string &ending);
  bool MakesDialogue(const Origin &origin) const;
  // Whether a channel is also written by itself.
  bool HasOwnTrack(const Origin &origin) const {
    return output_ == nullptr || !MakesDialogue(origin);
  }
  // Whether a side that never speaks still has its line, as in one output of text or JSON.
  bool ListsSilentSides() const;
  void WriteTurns(const Origin &origin, const std::vector<Dialogue::Turn> &turns);
  void FinishDialogue(const Origin &origin);

  OutputOptions options_;
  Naming name_;
  FileNaming file_name_;
  std::function<bool(const Origin &)> is_live_;
  Output *output_ = nullptr;
  std::map<int, Track> tracks_;  // Of the current input, by channel; a dialogue is -1.
  std::optional<Dialogue> dialogue_;
  Origin current_;  // One of its sides.
  int last_side_ = -1;
  bool is_streaming_ = false;
};

}  // namespace jebena
