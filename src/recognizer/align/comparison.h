#pragma once

#include <string>
#include <vector>

#include "recognizer/align/hearing.h"
#include "search/graph/aligner.h"
#include "text/written_words.h"

// A text against what the model heard. The words that both have are anchors, and keep the times and
// confidences of recognition. In each gap between anchors, the text's words are aligned by force,
// and so are the model's. The difference of the two costs, a log-likelihood ratio, tells a slip of
// the model, where the text is nearly as likely, from a place where the speaker left the text.

namespace jebena {

struct Stretch {
  enum class Verdict {
    kAgrees,
    kDiffers,
    kUnread,     // Text for which there is no speech.
    kUnwritten,  // Speech for which there is no text.
    kNumeral,    // Numerals, where the model heard about as many words as they would take.
  };

  Span written, heard;  // Of the words of each side.
  Verdict verdict;
  // The written words over the hearing's rows. They have no tokens if they found no place.
  Transcript placed{};
};

struct Comparison {
  std::vector<Stretch> stretches;  // They cover both sides, in order.
  Transcript heard;                // With a dictionary, its words are phones.
  // The share of the text's words that agree, or of the heard ones if they are fewer. Numerals do
  // not count.
  double agreement = 0;
  std::vector<std::string> unknown_words{};  // That the model cannot spell, with repeats.
};

// It computes on the engine's device. The aligner's head must be the one that heard.
Comparison Compare(const std::vector<WrittenWord> &text, const Hearing &hearing,
                   const Aligner &aligner, const Engine &engine);

}  // namespace jebena
