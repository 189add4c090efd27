#pragma once

#include <string>
#include <vector>

#include "recognizer/output/formatter.h"
#include "serve/parameters.h"

namespace jebena {

struct Reply {
  std::string type, body;
};

// An upload's transcript, in the form of OpenAI's API.
Reply ReplyToUpload(const Parameters &parameters, const std::vector<Passage> &passages,
                    double audio_seconds, const std::vector<std::string> &warnings);

// The messages of one stream, in sherpa-onnx's form. A segment is a passage. It may be sent many
// times as it grows, and is sent last as final.
class StreamMessages {
 public:
  enum class Kind { kGuess, kFinal, kLast };

  explicit StreamMessages(bool includes_subtitles) : includes_subtitles_(includes_subtitles) {}

  // False for a passage with no words, unless it takes back a guess.
  bool IsNews(const Passage &passage) const { return !passage.IsEmpty() || has_guess_; }
  std::string Next(const Passage &passage, Kind kind, const std::vector<std::string> &warnings);

 private:
  bool includes_subtitles_, has_guess_ = false;
  Index segment_ = 0;
  Formatter srt_{ResultFormat::kSrt, {}}, vtt_{ResultFormat::kVtt, {}};
};

}  // namespace jebena
