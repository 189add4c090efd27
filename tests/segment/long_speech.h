#pragma once

#include <gmock/gmock.h>

#include "base/strings.h"
#include "support/recordings.h"
#include "support/speech_tools.h"
#include "support/waves.h"

namespace jebena {

// Besides, talks/talk.wav says "nine seven seven", "five four eight" and "four eight six four" in
// turn, and `model` has heard pauses.
class LongSpeechTest : public SpeechToolTest {
 protected:
  void SetUp() override {
    SpeechToolTest::SetUp();
    Succeeds("ln -sf digits/pauses-v1.safetensors model");
    Record(6);
  }
  void Record(int num_clips) {
    spoken_ = JoinedDigits(num_clips, 1.5);
    scratch_.Write("talks/talk.wav", WavBytes(spoken_.wave));
  }
  static std::vector<std::vector<std::string>> Rows(const std::string &lines) {
    std::vector<std::vector<std::string>> rows;
    for (const std::string &line : Split(Trim(lines), '\n')) rows.push_back(SplitWords(line));
    return rows;
  }

  JoinedDigits spoken_{0, 0};
};

}  // namespace jebena
