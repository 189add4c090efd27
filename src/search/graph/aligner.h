#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/decoding_graph.h"
#include "model/model.h"
#include "search/search_algorithm.h"
#include "search/transcript.h"

namespace jebena {

// Forced alignment of a few words: a search of the graph of their spellings.
class Aligner {
 public:
  using Spellings = std::vector<Lexicon::Pronunciation>;

  // Without the name of a pronunciation dictionary, the tokeniser spells the words. The model must
  // outlive the aligner.
  Aligner(const Model &model, Head head, const std::string &lexicon_name);

  // Null if there is none.
  const Lexicon *Dictionary() const { return dictionary_ ? &*dictionary_ : nullptr; }
  // How the model might write a word of prose, in whatever case and with or without its
  // punctuation. There is no way if it lacks the letters.
  Spellings Spell(const std::string &word) const;
  // Time grows with the product of the two. Whether it would stay well below the encoder's.
  bool CanAfford(Index num_words, Index num_frames) const;

  // The best alignment of the words with some of the encoder's output; none if that has too few
  // frames. `history` has the tokens before them, which a transducer remembers. A finite `beam`
  // suits only tokens that the model has chosen itself.
  std::optional<Transcript> Align(const Matrix &encoded, const std::vector<Index> &history,
                                  const std::vector<Spellings> &words,
                                  float beam = kInfiniteCost) const;

 private:
  Spellings SpellForm(const std::string &form) const;
  DecodingGraph GraphOf(const std::vector<Spellings> &words) const;

  const Model &model_;
  const TransducerHead *transducer_;  // Null if the CTC head aligns.
  std::optional<Lexicon> dictionary_;
  GraphSearchOptions options_;
};

}  // namespace jebena
