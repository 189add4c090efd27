#include "search/search_stream.h"

#include <unicode/utf8.h>

#include "device/profile.h"
#include "search/searcher.h"
#include "text/characters.h"

namespace jebena {

SearchStream::SearchStream(const Searcher &searcher)
    : searcher_(searcher), joiner_(searcher.algorithm_->MakeJoiner()) {
  StartSentence();
}

void SearchStream::StartSentence() {
  search_ = searcher_.algorithm_->StartSentence(joiner_.get());
  first_frame_ = last_taken_frame_ = num_frames_;
  is_inside_word_ = false;
  rescoring_history_.clear();
}

void SearchStream::Accept(const Tensor &encoded) {
  if (!encoded || encoded.NumRows() == 0) return;
  for (Matrix &frames : searcher_.Project(encoded)) AcceptProjected(std::move(frames));
}

void SearchStream::AcceptProjected(Matrix frames) {
  const OpScope scope("Search");
  num_frames_ += frames.NumRows();
  search_->Read(std::move(frames));
}

Transcript SearchStream::Completed(Transcript transcript) const {
  // A hypothesis that agreed with the tokens taken may have placed them earlier.
  for (Index &frame : transcript.hypothesis.frames)
    frame = std::max(first_frame_ + frame, last_taken_frame_);
  transcript.continues_word =
      is_inside_word_ && !transcript.words.empty() && transcript.words.front().first_token == 0;
  return transcript;
}

Transcript SearchStream::BestWords() const {
  return Completed(searcher_.WithWords(search_->Best(/*with_lookahead=*/false)));
}

Transcript SearchStream::Best() const { return searcher_.AsWritten(BestWords()); }

bool SearchStream::IsInsideWord(const Transcript &best, const Transcript &taken) const {
  const Tokenizer &tokenizer = searcher_.model_.tokenizer;
  const std::vector<Index> &tokens = best.hypothesis.tokens;
  const Index cut = Size(taken.hypothesis.tokens);
  if (taken.words.empty() || taken.words.back().end_token != cut) return false;
  if (!searcher_.GraphWritesWords()) return !BeginsWord(tokens[cut], tokenizer);
  return searcher_.GraphReadsCharacters() &&
         FollowsWithoutSpace(taken.words.back().text,
                             tokenizer.Decode({tokens.begin() + cut, tokens.end()}), tokens[cut],
                             tokenizer);
}

bool SearchStream::CanCutBefore(const Transcript &transcript, Index token) const {
  if (searcher_.GraphWritesWords())
    return std::any_of(transcript.words.begin(), transcript.words.end(),
                       [&](const Transcript::Word &word) { return word.end_token == token; });
  constexpr Index kLongestWord = 100, kLongestCharacter = 4;  // In tokens.
  const Tokenizer &tokenizer = searcher_.model_.tokenizer;
  const std::vector<Index> &tokens = transcript.hypothesis.tokens;
  const auto begins_word = [&](Index id) { return BeginsWord(id, tokenizer); };
  const auto next = tokens.begin() + token;
  if (begins_word(*next)) return true;
  if (tokenizer.Piece(next[-1]) == Tokenizer::kWordMark) return false;
  if (IsWrittenWithoutSpaces(
          tokenizer.Decode({next, next + std::min(kLongestCharacter, tokens.end() - next)})))
    return true;
  const bool continues_character = U8_IS_TRAIL(tokenizer.ByteOf(*next).value_or(0));
  return token >= (continues_character ? 2 : 1) * kLongestWord &&
         std::none_of(next - kLongestWord, next, begins_word);
}

Transcript SearchStream::TakeWordsBefore(Index frame) {
  const Transcript best = BestWords();
  const Hypothesis &path = best.hypothesis;
  const std::vector<Index> lookahead_tokens =
      search_->Best(/*with_lookahead=*/true).hypothesis.tokens;
  const Index num_shared = std::mismatch(path.tokens.begin(), path.tokens.end(),
                                         lookahead_tokens.begin(), lookahead_tokens.end())
                               .first -
                           path.tokens.begin();
  Index cut = num_shared - 1;
  while (cut > 0 && (path.frames[cut] >= frame || !CanCutBefore(best, cut))) --cut;
  if (cut <= 0) return {};

  Transcript taken{path.Part(0, cut), {}};
  for (const Transcript::Word &word : best.words)
    if (word.end_token <= cut) taken.words.push_back(word);
  taken = searcher_.WithWords(std::move(taken));
  taken.continues_word = best.continues_word && !taken.words.empty();

  search_->Commit(cut);
  last_taken_frame_ = path.frames[cut - 1];
  is_inside_word_ = IsInsideWord(best, taken);
  if (searcher_.rescorer_) searcher_.rescorer_->Remember(taken, &rescoring_history_);
  return searcher_.AsWritten(std::move(taken));
}

Transcript SearchStream::Finish() {
  std::vector<Transcript> ranked = searcher_.Ranked(search_->Finish(), rescoring_history_);
  Transcript result = ranked.empty() ? Transcript() : Completed(std::move(ranked.front()));
  StartSentence();
  return result;
}

}  // namespace jebena
