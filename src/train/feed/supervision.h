#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/random.h"
#include "data/dir/data_dir.h"
#include "graph/graph.h"
#include "graph/lexicon.h"
#include "text/tokenizer.h"

namespace jebena {

// Turns transcripts into what the losses need: through the tokeniser, or else a lexicon whose
// units are its pieces. Thread-safe.
class Supervision {
 public:
  // Either path may be empty.
  Supervision(Tokenizer tokenizer, const std::string &lexicon_path, std::string den_graph_path);

  // MMI's language model, if it is not to be the bigram of the training text.
  const std::optional<Graph> &DenGraph() const { return den_graph_; }
  const Tokenizer &GetTokenizer() const { return tokenizer_; }
  bool HasLexicon() const { return lexicon_.has_value(); }

  // Warns, with examples, if some of the text is unknown. Throws if so much is that the lexicon, or
  // for training text the tokeniser, must be the wrong one. Other text may well have many
  // characters that a small training set lacks. Of a large directory, it takes a sample.
  void CheckKnows(const DataDir &dir, bool is_training_text) const;

  // With a lexicon, each word's first pronunciation. Throws if the lexicon or the denominator has
  // no way to say the text.
  std::vector<Index> Tokens(const std::string &text) const;
  // The same, for text that Tokens has accepted.
  std::vector<Index> FirstSpelling(const std::string &text) const;
  // The same, but with pronunciations and silences drawn at random, to estimate a bigram from.
  std::vector<Index> DrawTokens(const std::string &text, RandomKey key) const;
  // Needs a lexicon.
  Graph Spellings(const std::string &text) const;

  // What errors are counted in: words, or with a lexicon, its units other than silence.
  std::vector<std::string> UnitsOfText(const std::string &text) const;
  std::vector<std::string> UnitsOfTokens(const std::vector<Index> &tokens) const;

  // A hash of the denominator graph, and one of the spellings of a text; 0 where there are none.
  std::uint64_t DenGraphHash() const;
  std::uint64_t SpellingsHash(const std::string &text) const;

 private:
  // SentencePiece would take a minute over the words of a million utterances, most of them repeats.
  struct KnownWords {
    std::mutex mutex;
    std::unordered_map<std::string, std::vector<Index>> tokens;
  };

  std::vector<Index> Encode(std::string_view text) const;
  void CheckTokenizerKnows(const DataDir &dir, bool is_training_text) const;

  Tokenizer tokenizer_;
  std::shared_ptr<KnownWords> known_words_ = std::make_shared<KnownWords>();
  std::optional<Lexicon> lexicon_;
  std::string den_graph_path_;
  std::optional<Graph> den_graph_;
};

}  // namespace jebena
