#pragma once

#include <deque>
#include <vector>

#include "recognizer/jebena.h"

namespace jebena {

// Puts the passages of a recording's channels in order of time, a sentence or a run of words at a
// time. So an interjection does not split the other side's sentence.
class Dialogue {
 public:
  struct Turn {
    int channel;
    Passage passage;
  };

  explicit Dialogue(int num_channels) : sides_(num_channels) {}

  // Each channel's passages come in order. Both return the turns that nothing can now precede.
  std::vector<Turn> Add(int channel, const Passage &passage);
  std::vector<Turn> Finish(int channel);

 private:
  struct Side {
    std::deque<Passage> waiting;
    double heard_until = 0;
  };

  std::vector<Turn> Release();

  std::vector<Side> sides_;
};

}  // namespace jebena
