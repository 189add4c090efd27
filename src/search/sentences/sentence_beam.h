#pragma once

#include <memory>
#include <vector>

#include "search/graph/graph_search.h"
#include "search/sentences/sentence.h"

namespace jebena {

// The ways to read a signal's stretches of speech so far as sentences of a grammar. Each stretch is
// either taken by the grammar, all of it, or rejected. So a sentence may go on over any number of
// pauses, but a command within other speech is none. A reading that rejects fewer stretches is the
// better, and among equals, the one that costs less. Copies are independent.
class SentenceBeam {
 public:
  // All that it points to must outlive the beam.
  struct Setup {
    const DecodingGraph *graph;
    const Tokenizer *tokenizer;
    GraphSearchOptions options;
    float margin;  // See RejectionOptions.
  };

  // What the free path made of a stretch.
  struct Stretch {
    const Hypothesis &spoken;  // It has tokens. Frames count from the stretch's first.
    double cost;
    const std::vector<Index> &times;  // Of each frame, and then of the end, in the signal's frames.
    Index subsampling;
    Index reach;  // Two paths may mark the same sound so many frames apart.
    bool may_end_in_word;
  };

  explicit SentenceBeam(Setup setup);

  // `acoustics` has the stretch's frames.
  void Read(const Stretch &stretch, AcousticScores *acoustics);
  // After a long pause. If a sentence may be over, it is with `is_final`, and else more likely so.
  void Endpoint(bool is_final);
  // Keeps only the reading that is not within a sentence.
  void DropUnfinished() { unfinished_.clear(); }

  // What all readings agree on, in the signal's frames.
  std::vector<Sentence> TakeSettled();
  // The rest of the best reading, whose last sentence may be unfinished.
  std::vector<Sentence> Guess() const;
  // Where the rest begins; `otherwise` if there is none.
  Index FirstUnsettled(Index otherwise) const;

 private:
  // One stretch in one reading.
  struct Part {
    Index begin, end;
    bool is_rejected, ends_sentence;
    Transcript marked;
  };
  using Parts = std::vector<std::shared_ptr<const Part>>;
  struct Reading {
    bool IsBetterThan(const Reading &other) const {
      return std::pair(num_rejected, cost) < std::pair(other.num_rejected, other.cost);
    }

    Id state = kNoId;
    Index num_rejected = 0;
    double cost = 0;  // Above the free path's.
    Parts parts{};
  };

  // Searches on from readings that have rejected equally many stretches.
  void Extend(const std::vector<Reading> &readings, const Stretch &stretch,
              AcousticScores *acoustics);
  // Lowers its confidences by how far it lies behind the free path, and tells if they suffice.
  bool Withstands(const Stretch &stretch, Transcript *marked) const;
  bool CanGoOnFrom(Id state, const Stretch &stretch) const;
  std::vector<Sentence> SentencesOf(const Parts &parts) const;

  Setup setup_;
  Reading finished_;  // The best that is between sentences.
  std::vector<Reading> unfinished_;
};

}  // namespace jebena
