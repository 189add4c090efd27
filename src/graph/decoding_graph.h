#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/character_tokens.h"
#include "graph/grammar.h"
#include "graph/lexicon.h"

namespace jebena {

// What graph search walks: it reads a model's tokens, but no blanks, and writes words. The search
// supplies the blanks and repeats, so one graph serves CTC, MMI and transducer heads.
class DecodingGraph {
 public:
  // Throws if the graph has no start, or a cycle of epsilons. `origin` names it then.
  DecodingGraph(Graph graph, std::vector<std::string> outputs, const std::string &origin);

  // Leaves out the words that the lexicon lacks, and throws if that is most of them.
  static DecodingGraph Build(const Grammar &grammar, const Lexicon &lexicon);
  // The same, with words spelled by the tokeniser.
  static DecodingGraph Build(const Grammar &grammar, const Tokenizer &tokenizer);
  // The same, but it reads characters if the words AreMatchedByCharacter.
  static DecodingGraph ForDecoding(const Grammar &grammar, const Tokenizer &tokenizer);
  // Of RepeatedSentences. It reads characters if their tokeniser is given.
  static DecodingGraph OfSentences(const Grammar &repeated, const Lexicon &lexicon,
                                   const Tokenizer *of_characters);
  // Of one sentence. A word that the lexicon lacks is spelled as <unk>.
  static DecodingGraph ForSentence(const std::vector<std::string> &words, const Lexicon &lexicon);

  // DIR/LG.fst, which holds both symbol tables. Read throws unless its tokens are the tokeniser's.
  static DecodingGraph Read(const std::string &dir, const Tokenizer &tokenizer);
  static DecodingGraph Read(Input *input, const Tokenizer &tokenizer);
  void Write(const std::string &dir, const Tokenizer &tokenizer) const;

  const Graph &Fst() const { return graph_; }
  Id EpsilonDepth(Id state) const { return epsilon_depths_[state]; }

  // By output label. They are pieces, if the grammar was over pieces.
  const std::vector<std::string> &Outputs() const { return outputs_; }
  bool WritesPieces() const { return writes_pieces_; }
  // What an optional silence writes, which is no word; kNoId if there is none.
  Id SilenceLabel() const { return silence_label_; }
  // Whether this output is a word, or the first piece of one.
  bool BeginsWord(Id output) const { return begins_word_[output]; }

  // Whether it allows only a grammar's sentences, one after the other. It then has one final state,
  // which lies between sentences, and it also writes marks: see sentences/marks.h.
  bool HasSentences() const { return has_sentences_; }
  bool IsMark(Id output) const {
    return has_sentences_ && !begins_word_[output] && output != silence_label_;
  }

  // Null unless its arcs read characters, of which a token may have several, and no word marks.
  const CharacterTokens *Characters() const { return characters_ ? &*characters_ : nullptr; }
  // Of such a graph, or one of sentences: whether the state comes at the start or after a word.
  bool IsBetweenWords(Id state) const { return is_between_words_[state]; }

 private:
  static DecodingGraph Spell(const Grammar &grammar, const Lexicon &lexicon);
  void SetReadsCharacters(const Tokenizer &tokenizer);
  void SetHasSentences();
  void FindStatesBetweenWords();

  Graph graph_;
  std::vector<Id> epsilon_depths_;
  std::vector<std::string> outputs_;
  bool writes_pieces_, has_sentences_ = false;
  Id silence_label_ = kNoId;
  std::vector<bool> begins_word_;
  std::optional<CharacterTokens> characters_;
  std::vector<bool> is_between_words_;
};

}  // namespace jebena
