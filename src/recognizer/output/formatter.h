#pragma once

#include <string>

#include "data/dir/data_dir.h"
#include "recognizer/jebena.h"

namespace jebena {

enum class ResultFormat { kText, kJson, kCtm, kSrt, kVtt };

// What the formats call a signal.
struct SignalName {
  std::string line_start;       // What precedes its words in text: nothing, or a label.
  std::string separator;        // Between that and the words.
  std::string json_field;       // Such as "file":"a.wav".
  std::string recording, side;  // For CTM. An empty side is a mix.
  double offset = 0;            // Seconds into the recording.

  static SignalName OfUtterance(const Utterance &utterance);
};

// "RECORDING CHANNEL START DURATION WORD", with no end of line.
std::string CtmFields(const SignalName &name, const Word &word);

// The fields "tags" and "rejected", each after a comma, if the passage has them.
std::string GrammarJsonFields(const Passage &passage);

// Turns one signal's passages into the text of a format, as they come.
class Formatter {
 public:
  Formatter(ResultFormat format, SignalName name) : format_(format), name_(std::move(name)) {}

  std::string Add(const Passage &passage);
  // In a dialogue, before another side's turn. Text gets a new line, and cues name the side.
  std::string ChangeSide(SignalName name);
  // A partial result, which only JSON can hold.
  std::string Guess(const Passage &passage) const;
  // Also right for a signal with no words.
  std::string Finish() const;
  // Ends what was written of a signal that has failed.
  std::string Abandon() const { return has_words_ ? Finish() : ""; }
  bool HasWords() const { return has_words_; }

 private:
  std::string Header() const;
  std::string JsonLine(const Passage &passage, bool is_partial) const;

  ResultFormat format_;
  SignalName name_;
  bool has_words_ = false, names_sides_ = false;
  std::size_t num_cues_ = 0;
  double end_ = 0;
};

}  // namespace jebena
