#pragma once

#include <memory>
#include <string>
#include <vector>

#include "search/frame_search.h"
#include "search/joiner.h"

namespace jebena {

class Searcher;

// A Searcher's search of one stream, whose encoder output arrives in parts. How the frames are
// divided makes no difference. Frames count from the start of the stream. One thread uses it at a
// time, and the searcher must outlive it.
class SearchStream {
 public:
  explicit SearchStream(const Searcher &searcher);
  SearchStream(const SearchStream &) = delete;
  SearchStream &operator=(const SearchStream &) = delete;

  // encoded: [frames, encoder dim], perhaps with no frames.
  void Accept(const Tensor &encoded);
  // The same after Searcher::Project, which serves many streams at once.
  void AcceptProjected(Matrix frames);
  Index NumFrames() const { return num_frames_; }

  // The words not yet taken, as they stand. Later frames may change them.
  Transcript Best() const;

  // Commits to the best path's words that ended before `frame`, and forgets them and the hypotheses
  // that disagree. The decoder, the language model and hotwords keep their context. Calling this
  // now and then keeps memory and time per frame constant, however long the sentence.
  //
  // A word has ended when the next begins, so the last one stays until Finish. So do words that a
  // hotword in progress may change. A word in a script without spaces, or a very long one, is taken
  // in parts: see Transcript::continues_word.
  Transcript TakeWordsBefore(Index frame);

  // The rest of the sentence; if nothing was taken, the Searcher's best transcript of its frames,
  // which has no words if no sentence of a graph fits. The next frame begins a new sentence.
  Transcript Finish();

 private:
  void StartSentence();
  // With its words, and the stream's frame numbers.
  Transcript Completed(Transcript transcript) const;
  // Best, with all of a graph's words still apart.
  Transcript BestWords() const;
  bool CanCutBefore(const Transcript &transcript, Index token) const;
  // Whether what follows `taken`, which is the start of `best`, is written with no space.
  bool IsInsideWord(const Transcript &best, const Transcript &taken) const;

  const Searcher &searcher_;
  std::unique_ptr<Joiner> joiner_;
  std::unique_ptr<FrameSearch> search_;
  Index num_frames_ = 0;

  // The state of the current sentence.
  Index first_frame_ = 0, last_taken_frame_ = 0;
  bool is_inside_word_ = false;
  std::vector<std::string> rescoring_history_;
};

}  // namespace jebena
