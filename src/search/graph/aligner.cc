#include "search/graph/aligner.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/strings.h"
#include "search/graph/graph_search.h"
#include "text/characters.h"
#include "text/prose.h"
#include "text/text_normalizer.h"

namespace jebena {
namespace {

// The tokens for the middle of a run without spaces; none if there are none.
std::vector<Id> WithoutWordMark(std::vector<Id> tokens, const Tokenizer &tokenizer) {
  const std::string &piece = tokenizer.Piece(tokens.front());
  if (!StartsWith(piece, Tokenizer::kWordMark)) return {};
  if (piece == Tokenizer::kWordMark) return {tokens.begin() + 1, tokens.end()};
  tokens.front() = static_cast<Id>(tokenizer.PieceId(piece.substr(Tokenizer::kWordMark.size())));
  return tokens.front() < 0 ? std::vector<Id>() : tokens;
}

// `frame` may be any, since the joiner runs only to make the predictor run.
Joiner::State StateAfter(const std::vector<Index> &history, const float *frame, Joiner *joiner) {
  Joiner::State state = joiner->Start();
  for (const Index token : history) {
    joiner->Request(state, frame);
    joiner->Run();
    state = joiner->After(state, token);
  }
  return state;
}

}  // namespace

Aligner::Aligner(const Model &model, Head head, const std::string &lexicon_name) : model_(model) {
  // Each hypothesis of an LSTM costs millions of operations.
  constexpr Index kMaxRecurrentActive = 200;
  SearchOptions search;
  search.head = head;
  const bool is_ctc = search.Resolved(model.network).head == Head::kCtc;
  transducer_ = is_ctc ? nullptr : &*model.network.transducer;
  options_.max_active = !is_ctc && transducer_->IsRecurrent() ? kMaxRecurrentActive
                                                              : std::numeric_limits<Index>::max();
  options_.unspoken_tokens = UnspokenTokens(model.tokenizer);
  if (lexicon_name.empty())
    model.tokenizer.Encode("");  // Throws now if it cannot spell.
  else
    dictionary_ = Lexicon::Read(lexicon_name, model.tokenizer);
}

// A form has several words where a hyphen has gone.
Aligner::Spellings Aligner::SpellForm(const std::string &form) const {
  const Tokenizer &tokenizer = model_.tokenizer;
  std::vector<Id> tokens;
  if (dictionary_) {
    if (const Spellings *found = dictionary_->Find(form)) return *found;
    for (const std::string &word : SplitWords(form)) {
      const Spellings *found = dictionary_->Find(word);
      if (found == nullptr) return {};
      tokens.insert(tokens.end(), found->front().tokens.begin(), found->front().tokens.end());
    }
  } else {
    for (const Index token : tokenizer.Encode(form)) {
      if (!tokenizer.IsText(token)) return {};
      tokens.push_back(static_cast<Id>(token));
    }
  }
  if (tokens.empty()) return {};
  Spellings spellings{{tokens}};
  if (dictionary_ || !IsWrittenWithoutSpaces(form)) return spellings;
  if (std::vector<Id> bare = WithoutWordMark(tokens, tokenizer); !bare.empty())
    spellings.push_back({std::move(bare)});
  return spellings;
}

Aligner::Spellings Aligner::Spell(const std::string &word) const {
  const Tokenizer &tokenizer = model_.tokenizer;
  const auto in_case = [&](const char *letter_case, std::string_view text) {
    return TextNormalizer{"nfc", letter_case, "remove", "keep",
                          tokenizer.IsTurkic() ? "tr" : ""}(text);
  };
  const std::string lower = in_case("lower", word);
  const Index first = Utf8Length(lower);
  Spellings spellings;
  std::set<std::vector<Id>> seen;
  for (const std::string &form :
       {word, in_case("keep", word), lower,
        in_case("upper", lower.substr(0, first)) + lower.substr(first), in_case("upper", word)}) {
    for (Lexicon::Pronunciation &spelling : SpellForm(form))
      if (seen.insert(spelling.tokens).second) spellings.push_back(std::move(spelling));
  }
  if (dictionary_) return spellings;
  // A form in a case that the model never writes is spelled letter by letter.
  Index fewest = std::numeric_limits<Index>::max();
  for (const std::vector<Id> &tokens : seen) fewest = std::min(fewest, Size(tokens));
  const auto is_long = [&](const Lexicon::Pronunciation &spelling) {
    return 2 * Size(spelling.tokens) > 3 * fewest + 2;
  };
  spellings.erase(std::remove_if(spellings.begin(), spellings.end(), is_long), spellings.end());
  return spellings;
}

bool Aligner::CanAfford(Index num_words, Index num_frames) const {
  constexpr Index kMostFrames = 3000, kRecurrentCells = 1000, kOtherCells = 100000;
  const bool is_recurrent = transducer_ != nullptr && transducer_->IsRecurrent();
  return num_frames <= kMostFrames &&
         num_words * num_frames <= (is_recurrent ? kRecurrentCells : kOtherCells);
}

// State i lies before word i. Every word has the same output, as their order tells them apart.
DecodingGraph Aligner::GraphOf(const std::vector<Spellings> &words) const {
  constexpr Id kWordLabel = 1, kSilenceLabel = 2;
  GraphBuilder builder;
  const auto add_path = [&](Id from, Id to, const Lexicon::Pronunciation &path, Id output) {
    for (Index i = 0; i + 1 < Size(path.tokens); ++i) {
      const Id next = builder.AddState();
      builder.AddArc(std::exchange(from, next), {LabelOfToken(path.tokens[i]), kEpsilon, 0, next});
    }
    builder.AddArc(from, {LabelOfToken(path.tokens.back()), output, path.cost, to});
  };
  for (Index i = 0; i <= Size(words); ++i) builder.AddState(i == Size(words) ? 0 : kInfiniteCost);
  for (Id i = 0; i <= Size(words); ++i) {
    if (dictionary_ && !dictionary_->Silence().empty())
      add_path(i, i, {dictionary_->Silence()}, kSilenceLabel);
    if (i == Size(words)) break;
    for (const Lexicon::Pronunciation &path : words[i]) add_path(i, i + 1, path, kWordLabel);
  }
  return {builder.Finish(0), {"", "word", std::string(Lexicon::kSilenceWord)}, "The transcript"};
}

std::optional<Transcript> Aligner::Align(const Matrix &encoded, const std::vector<Index> &history,
                                         const std::vector<Spellings> &words, float beam) const {
  if (encoded.NumRows() == 0) return std::nullopt;
  const Network &network = model_.network;
  const Tensor input = Tensor::Pack(network.GetDevice(), {encoded}, encoded.NumCols());
  const DecodingGraph graph = GraphOf(words);
  GraphSearchOptions options = options_;
  options.beam = beam;
  std::vector<Transcript> found;
  if (transducer_ == nullptr) {
    CtcScores acoustics(std::move((*network.ctc)(input, {}).Unpack().front()));
    found = SearchGraph(graph, options, &acoustics);
  } else {
    Joiner joiner(*transducer_);
    Matrix frames = std::move(transducer_->encoder_proj(input).Unpack().front());
    const Joiner::State start = StateAfter(history, frames.Row(0), &joiner);
    TransducerScores acoustics(&joiner, std::move(frames), start);
    found = SearchGraph(graph, options, &acoustics);
  }
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

}  // namespace jebena
