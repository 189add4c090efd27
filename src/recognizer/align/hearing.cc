#include "recognizer/align/hearing.h"

#include <algorithm>
#include <utility>

#include "text/scripts.h"
#include "text/written_words.h"

namespace jebena {
namespace {

// Divides the words in a script without spaces after each token that ends a character. Tokens that
// write no letters stay with the word before them.
std::vector<Transcript::Word> ShortestWords(const Transcript &transcript,
                                            const Tokenizer &tokenizer) {
  const std::vector<Index> &tokens = transcript.hypothesis.tokens;
  const auto continues_character = [&](Index i) {
    return (tokenizer.ByteOf(tokens[i]).value_or(0) & 0xc0) == 0x80;
  };
  std::vector<Transcript::Word> words;
  for (const Transcript::Word &word : transcript.words) {
    if (word.first_token == word.end_token) continue;
    if (!HasUnspacedScript(word.text)) {
      words.push_back(word);
      continue;
    }
    const Index num_before = Size(words);
    for (Index first = word.first_token, end = first + 1; end <= word.end_token; ++end) {
      if (end < word.end_token && continues_character(end)) continue;
      std::string text = tokenizer.Decode({tokens.begin() + first, tokens.begin() + end});
      const bool has_letters = !ComparedParts(text, /*is_turkic=*/false).empty();
      const bool is_first = Size(words) == num_before;
      if (is_first && !has_letters) continue;
      if (is_first ||
          (has_letters && (HasUnspacedScript(text) || HasUnspacedScript(words.back().text)))) {
        words.push_back({std::move(text), first, end});
      } else {
        words.back().text += text;
        words.back().end_token = end;
      }
      first = end;
    }
  }
  return words;
}

}  // namespace

void SignalOutline::Add(const HeardPiece &piece, double frames_per_second) {
  const auto add = [&](const Span &frames, std::vector<TimeSpan> *spans) {
    const TimeSpan span{frames.begin / frames_per_second, frames.end / frames_per_second};
    if (!spans->empty() && span.start <= spans->back().end)
      spans->back().end = std::max(spans->back().end, span.end);
    else
      spans->push_back(span);
  };
  // What lies between pieces is a pause too.
  const auto heard_until = static_cast<Index>(std::llround(seconds * frames_per_second));
  if (piece.frames.begin > heard_until) add({heard_until, piece.frames.begin}, &pauses);
  for (const Span &pause : piece.pauses) add(pause, &pauses);
  for (const Span &hole : piece.holes) add(hole, &holes);
  seconds = piece.frames.end / frames_per_second;
}

double SignalOutline::SoundIn(const TimeSpan &span) const {
  double sound = span.end - span.start;
  for (auto pause = std::partition_point(pauses.begin(), pauses.end(),
                                         [&](const TimeSpan &p) { return p.end <= span.start; });
       pause != pauses.end() && pause->start < span.end; ++pause)
    sound -= std::min(pause->end, span.end) - std::max(pause->start, span.start);
  return sound;
}

void Hearing::Add(const HeardPiece &piece) {
  outline_.Add(piece, model_->GetPauseFinder().FramesPerSecond());
  Timeline timeline = model_->TimelineOf({piece.frames, piece.pauses});
  const Index step = timeline.subsampling;
  const Hypothesis &hypothesis = piece.transcript.hypothesis;
  const std::vector<Transcript::Word> words =
      ShortestWords(piece.transcript, model_->GetModel().tokenizer);

  // An overlap is divided just before a word, near its middle.
  Span rows{DivideRoundingUp(std::max<Index>(seam_ - piece.frames.begin, 0), step),
            piece.encoded.NumRows()};
  if (piece.num_shared > 0) {
    const Index middle = (piece.frames.Length() - piece.num_shared / 2) / step;
    const auto next = std::find_if(words.begin(), words.end(), [&](const Transcript::Word &word) {
      return hypothesis.frames[word.first_token] > middle;
    });
    rows.end =
        std::min(rows.end, next == words.end() ? middle : hypothesis.frames[next->first_token] - 1);
    timeline.frames.end = seam_ = piece.frames.begin + rows.end * step;
  }
  if (rows.Length() <= 0) return;
  timeline.frames.begin = timeline.origin += rows.begin * step;

  const Index first_token = Size(heard_.hypothesis.tokens);
  for (const Transcript::Word &word : words) {
    const Index row = hypothesis.frames[word.first_token];
    if (row >= rows.begin && (row < rows.end || piece.num_shared == 0))
      heard_.Append(piece.transcript, word);
  }
  // A filled hole can leave the tokens of neighbouring words out of order.
  Index earliest = num_rows_;
  for (Index i = first_token; i < Size(heard_.hypothesis.tokens); ++i) {
    Index &row = heard_.hypothesis.frames[i];
    earliest = row = std::max(num_rows_ + std::min(row, rows.end - 1) - rows.begin, earliest);
  }
  parts_.push_back({num_rows_, rows.Length(), std::move(timeline)});
  Store(piece.encoded, rows);
}

void Hearing::Store(const Matrix &encoded, Span rows) {
  constexpr Index kRowsInMemory = 2000;
  dim_ = encoded.NumCols();
  if (!later_values_ && num_rows_ < kRowsInMemory) {
    first_values_.insert(first_values_.end(), encoded.Row(rows.begin), encoded.Row(rows.end));
  } else {
    if (!later_values_) later_values_ = std::make_unique<TemporaryFile>();
    later_values_->Write((num_rows_ * dim_ - Size(first_values_)) * Index{sizeof(float)},
                         {reinterpret_cast<const char *>(encoded.Row(rows.begin)),
                          rows.Length() * dim_ * sizeof(float)});
  }
  num_rows_ += rows.Length();
}

Matrix Hearing::Rows(Span rows) const {
  constexpr Index kBytes = sizeof(float);
  Matrix result(rows.Length(), dim_);
  const Index begin = rows.begin * dim_, end = rows.end * dim_,
              split = std::clamp(Size(first_values_), begin, end);
  if (begin < split) std::copy_n(&first_values_[begin], split - begin, result.Data());
  if (split < end)
    later_values_->Read((split - Size(first_values_)) * kBytes, (end - split) * kBytes,
                        reinterpret_cast<char *>(result.Data() + (split - begin)));
  return result;
}

std::vector<Hearing::Part>::const_iterator Hearing::PartAt(Index row) const {
  return std::partition_point(parts_.begin() + 1, parts_.end(),
                              [&](const Part &part) { return part.first_row <= row; }) -
         1;
}

double Hearing::SecondsAt(Index row) const {
  if (parts_.empty()) return 0;
  const auto &[first_row, num_rows, timeline] = *PartAt(row);
  return static_cast<double>(timeline.origin + (row - first_row) * timeline.subsampling) /
         timeline.frames_per_second;
}

std::vector<Word> Hearing::Time(const Transcript &transcript) const {
  std::vector<Word> words(transcript.words.size());
  const auto has_tokens = [&](Index i) {
    return transcript.words[i].first_token < transcript.words[i].end_token;
  };
  const auto part_of = [&](Index i) {
    return PartAt(transcript.hypothesis.frames[transcript.words[i].first_token]);
  };
  for (Index next = 0; next < Size(words);) {
    Transcript local;
    std::vector<Index> places;
    for (; next < Size(words); ++next) {
      if (!has_tokens(next)) continue;
      if (!places.empty() && part_of(next) > part_of(places[0])) break;
      local.Append(transcript, transcript.words[next]);
      places.push_back(next);
    }
    if (places.empty()) break;
    const Part &part = *part_of(places[0]);
    for (Index &row : local.hypothesis.frames)
      row = std::clamp<Index>(row - part.first_row, 0, part.num_rows - 1);
    std::vector<Word> timed =
        TimeWords(local, part.timeline, model_->GetModel().tokenizer, /*by_character=*/false);
    for (Index i = 0; i < Size(places); ++i) words[places[i]] = std::move(timed[i]);
  }
  double now = 0;
  for (Index i = 0; i < Size(words); ++i) {
    if (!has_tokens(i)) words[i] = {transcript.words[i].text, now, now};
    now = words[i].end;
  }
  return words;
}

}  // namespace jebena
