#include "train/feed/supervision.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/strings.h"
#include "data/even_sample.h"
#include "device/element.h"
#include "graph/training_graphs.h"
#include "loss/token_acceptors.h"

namespace jebena {
namespace {

// Shares of the tokens. A word in the wrong letter case is a word mark and an <unk>, or just <unk>.
constexpr double kUnknownShareToWarn = 0.01, kUnknownShareToStop = 0.2;
constexpr Index kNumExamples = 5, kMaxCheckedUtterances = 20000;

std::map<std::string, Index> CountWords(const DataDir &dir) {
  std::map<std::string, Index> counts;
  for (const Index u : EvenSample(Size(dir.utterances), kMaxCheckedUtterances))
    for (const std::string &word : SplitWords(dir.utterances.Text(u))) ++counts[word];
  return counts;
}

std::uint64_t HashOf(const Graph &graph) {
  RandomKey hash = RandomKey().With(graph.start);
  for (Index state = 0; state < graph.NumStates(); ++state) {
    hash = hash.With(BitCast<std::uint32_t>(graph.final_costs[state]));
    for (const Graph::Arc &arc : graph.Arcs(state))
      hash = hash.With(arc.input).With(arc.next).With(BitCast<std::uint32_t>(arc.cost));
  }
  return hash.Bits(0);
}

}  // namespace

Supervision::Supervision(Tokenizer tokenizer, const std::string &lexicon_path,
                         std::string den_graph_path)
    : tokenizer_(std::move(tokenizer)), den_graph_path_(std::move(den_graph_path)) {
  if (!lexicon_path.empty()) lexicon_ = Lexicon::Read(lexicon_path, tokenizer_);
  if (!den_graph_path_.empty()) den_graph_ = ReadTokenAcceptor(den_graph_path_, tokenizer_);
}

void Supervision::CheckKnows(const DataDir &dir, bool is_training_text) const {
  if (!lexicon_) return CheckTokenizerKnows(dir, is_training_text);
  std::vector<std::string> words;
  for (const auto &[word, count] : CountWords(dir)) words.push_back(word);
  lexicon_->CheckCovers(words, dir.path + "/text");
}

void Supervision::CheckTokenizerKnows(const DataDir &dir, bool is_training_text) const {
  std::vector<std::pair<Index, std::string>> unknown;  // By falling count.
  Index num_tokens = 0, num_unknown = 0;
  for (const auto &[word, count] : CountWords(dir)) {
    const std::vector<Index> tokens = tokenizer_.Encode(word);
    const Index unknown_in_word = std::count(tokens.begin(), tokens.end(), tokenizer_.UnknownId());
    num_tokens += count * Size(tokens);
    num_unknown += count * unknown_in_word;
    if (unknown_in_word > 0) unknown.emplace_back(-count, word);
  }
  if (num_unknown <= kUnknownShareToWarn * num_tokens) return;

  std::sort(unknown.begin(), unknown.end());
  std::vector<std::string> words, pieces;
  for (Index i = 0; i < std::min(kNumExamples, Size(unknown)); ++i)
    words.push_back(Quoted(unknown[i].second));
  for (Index id = 0; id < tokenizer_.VocabSize() && Size(pieces) < kNumExamples; ++id)
    if (tokenizer_.IsText(id) && !StartsWith(tokenizer_.Piece(id), "<0x"))
      pieces.push_back(Quoted(tokenizer_.Piece(id)));
  const std::string sample = Size(dir.utterances) > kMaxCheckedUtterances ? "a sample of " : "";
  const std::string facts = std::to_string(num_unknown) + " of the " + std::to_string(num_tokens) +
                            " tokens of " + sample + dir.path +
                            "/text are <unk>, in words such as " + Join(words, ", ") + ".";
  if (is_training_text && num_unknown > kUnknownShareToStop * num_tokens)
    JEBENA_ERROR << facts << " The tokeniser's pieces are like " << Join(pieces, ", ")
                 << ". If they differ in letter case, script or language, change the text to "
                    "match, or run bpe-train on it.";
  JEBENA_WARN << facts;
}

std::vector<Index> Supervision::Encode(std::string_view text) const {
  constexpr Index kMaxKnownWords = 200000;
  const std::lock_guard lock(known_words_->mutex);
  auto &known = known_words_->tokens;
  std::vector<Index> tokens;
  const auto append = [&](const std::vector<Index> &more) {
    tokens.insert(tokens.end(), more.begin(), more.end());
  };
  for (std::string word; !text.empty();
       text.remove_prefix(std::min(word.size() + 1, text.size()))) {
    word = text.substr(0, text.find(' '));
    if (const auto found = known.find(word); found != known.end()) {
      append(found->second);
    } else if (Size(known) < kMaxKnownWords) {
      append(known.emplace(word, tokenizer_.Encode(word)).first->second);
    } else {
      append(tokenizer_.Encode(word));
    }
  }
  return tokens;
}

std::vector<Index> Supervision::FirstSpelling(const std::string &text) const {
  if (!lexicon_) return Encode(text);
  std::vector<Index> tokens;
  for (const std::string &word : SplitWords(text))
    for (const Id token : lexicon_->FindOrUnknown(word).front().tokens) tokens.push_back(token);
  return tokens;
}

std::vector<Index> Supervision::Tokens(const std::string &text) const {
  std::vector<Index> tokens = FirstSpelling(text);
  if (den_graph_ && IntersectAcceptors(*den_graph_, ChainAcceptor(tokens)).start == kNoId)
    JEBENA_ERROR << den_graph_path_ << " has no path for " << Quoted(tokenizer_.Decode(tokens))
                 << ".";
  return tokens;
}

std::vector<Index> Supervision::DrawTokens(const std::string &text, RandomKey key) const {
  if (!lexicon_) return Encode(text);
  std::vector<Index> tokens;
  Index draw = 0;
  const auto append = [&](const std::vector<Id> &more) {
    tokens.insert(tokens.end(), more.begin(), more.end());
  };
  const auto maybe_pause = [&] {
    if (key.Below(2, draw++) == 0) append(lexicon_->Silence());
  };
  maybe_pause();
  for (const std::string &word : SplitWords(text)) {
    const std::vector<Lexicon::Pronunciation> &choices = lexicon_->FindOrUnknown(word);
    append(choices[key.Below(Size(choices), draw++)].tokens);
    maybe_pause();
  }
  return tokens;
}

Graph Supervision::Spellings(const std::string &text) const {
  return TranscriptAcceptor(text, lexicon_.value());
}

std::vector<std::string> Supervision::UnitsOfText(const std::string &text) const {
  return lexicon_ ? UnitsOfTokens(FirstSpelling(text)) : SplitWords(text);
}

std::vector<std::string> Supervision::UnitsOfTokens(const std::vector<Index> &tokens) const {
  if (!lexicon_) return SplitWords(tokenizer_.Decode(tokens));
  const std::vector<Id> &silence = lexicon_->Silence();
  std::vector<std::string> units;
  for (const Index token : tokens)
    if (std::count(silence.begin(), silence.end(), token) == 0)
      units.push_back(tokenizer_.Piece(token));
  return units;
}

std::uint64_t Supervision::DenGraphHash() const { return den_graph_ ? HashOf(*den_graph_) : 0; }

std::uint64_t Supervision::SpellingsHash(const std::string &text) const {
  if (!lexicon_) return 0;
  RandomKey hash;
  const auto add = [&](const std::vector<Id> &tokens) {
    for (const Id token : tokens) hash = hash.With(token);
    hash = hash.With(Tokenizer::kBlank);
  };
  add(lexicon_->Silence());
  for (const std::string &word : SplitWords(text)) {
    for (const Lexicon::Pronunciation &pronunciation : lexicon_->FindOrUnknown(word)) {
      add(pronunciation.tokens);
      hash = hash.With(BitCast<std::uint32_t>(pronunciation.cost));
    }
  }
  return hash.Bits(0);
}

}  // namespace jebena
