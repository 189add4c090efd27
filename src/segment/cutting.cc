#include "segment/cutting.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/option_range.h"
#include "base/option_set.h"
#include "text/prose.h"

namespace jebena {
namespace {

// In seconds. Models time a word's edges only roughly, so the sound may go on for a little.
constexpr double kMargin = 0.2, kUnsureEdge = 0.3, kFarthestPause = 0.6;
constexpr double kWordlessPause = 0.45;  // Where music or noise hides the pauses.
constexpr double kLongestInnerPause = 2, kMostPadding = 1;

// A place to cut, before a label or after the last.
struct Boundary {
  Index label;
  double end, start;                  // Of an utterance before it, and of one after it.
  double latest_end, earliest_start;  // How far they may reach to be long enough.
  double pause;                       // From word to word.
};

std::optional<Boundary> BoundaryBefore(Index label, const Labelling &labelling) {
  const auto &[labels, outline, num_written, agreement] = labelling;
  const bool is_first = label == 0, is_last = label == Size(labels);
  const TimeSpan gap{is_first ? 0 : labels[label - 1].word.end,
                     is_last ? outline.seconds : labels[label].word.start};
  const double length = gap.end - gap.start, middle = gap.start + length / 2;
  // The longest pause near each side, since a short one may lie within a word.
  std::optional<TimeSpan> left, right;
  for (auto pause = std::partition_point(outline.pauses.begin(), outline.pauses.end(),
                                         [&](const TimeSpan &p) { return p.end <= gap.start; });
       pause != outline.pauses.end() && pause->start < gap.end; ++pause) {
    const TimeSpan part{std::max(pause->start, gap.start), std::min(pause->end, gap.end)};
    const auto offer = [&](double distance, std::optional<TimeSpan> *best) {
      if (distance <= kFarthestPause && part.end - part.start > kMargin / 2 &&
          (!*best || part.end - part.start > (*best)->end - (*best)->start))
        *best = part;
    };
    offer(part.start - gap.start, &left);
    offer(gap.end - part.end, &right);
  }
  if (!is_first && !is_last && !left && !right && length < kWordlessPause) return std::nullopt;

  // Two utterances share a pause equally. The recording's ends are not shared.
  Boundary boundary{label, 0, 0, 0, 0, length};
  if (left) {
    const double limit = is_last ? left->end : (left->start + left->end) / 2;
    boundary.end = std::min(left->start + kMargin, limit);
    boundary.latest_end = std::min(left->start + kMostPadding, limit);
  } else {
    boundary.end = boundary.latest_end =
        is_last && length <= kMostPadding ? gap.end : std::min(gap.start + kUnsureEdge, middle);
  }
  if (right) {
    const double limit = is_first ? right->start : (right->start + right->end) / 2;
    boundary.start = std::max(right->end - kMargin, limit);
    boundary.earliest_start = std::max(right->end - kMostPadding, limit);
  } else {
    boundary.start = boundary.earliest_start =
        is_first && length <= kMostPadding ? gap.start : std::max(gap.end - kUnsureEdge, middle);
  }
  if (!is_first && !is_last && boundary.latest_end > boundary.earliest_start) {
    const double meeting = (boundary.latest_end + boundary.earliest_start) / 2;
    boundary.latest_end = boundary.earliest_start = meeting;
    boundary.end = std::min(boundary.end, meeting);
    boundary.start = std::max(boundary.start, meeting);
  }
  return boundary;
}

// Phrase i lies between boundaries i and i + 1.
class PhraseJoiner {
 public:
  PhraseJoiner(const Labelling &labelling, const CuttingOptions &options)
      : labelling_(labelling), labels_(labelling.labels), options_(options) {
    for (Index label = 0; label <= Size(labels_); ++label) {
      if (const auto boundary = BoundaryBefore(label, labelling)) boundaries_.push_back(*boundary);
    }
    for (Index i = 0; i + 1 < Size(boundaries_); ++i) flaws_.push_back(FlawOfPhrase(i));
  }

  std::vector<Cut> Run() const {
    // For each boundary: the best score until there, and where its last utterance began, or -1.
    std::vector<double> best(boundaries_.size());
    std::vector<Index> from(boundaries_.size(), -1);
    for (Index end = 1; end < Size(boundaries_); ++end) {
      best[end] = best[end - 1];
      for (Index first = end - 1; first >= 0 && flaws_[first] == Flaw::kNone; --first) {
        if (boundaries_[end].end - boundaries_[first].start > options_.max_seconds) break;
        if (const std::optional<TimeSpan> time = TimeOf(first, end)) {
          const double score = best[first] + Worth(first, end, *time);
          if (score > best[end]) std::tie(best[end], from[end]) = std::pair(score, first);
        }
        if (boundaries_[first].pause > kLongestInnerPause) break;
      }
    }
    std::vector<Cut> cuts;
    for (Index end = Size(boundaries_) - 1; end > 0;) {
      const bool is_kept = from[end] >= 0;
      const Index first = is_kept ? from[end] : end - 1;
      const TimeSpan bare{boundaries_[first].start, boundaries_[end].end};
      const Flaw flaw = is_kept                        ? Flaw::kNone
                        : flaws_[first] == Flaw::kNone ? Flaw::kTooShort
                                                       : flaws_[first];
      cuts.push_back(
          {LabelsOf(first, end), is_kept ? TimeOf(first, end).value_or(bare) : bare, flaw});
      end = first;
    }
    std::reverse(cuts.begin(), cuts.end());
    return cuts;
  }

 private:
  Span LabelsOf(Index first, Index end) const {
    return {boundaries_[first].label, boundaries_[end].label};
  }

  Flaw FlawOfPhrase(Index phrase) const {
    const Span span = LabelsOf(phrase, phrase + 1);
    for (Index i = span.begin; i < span.end; ++i)
      if (labels_[i].flaw != Flaw::kNone) return labels_[i].flaw;
    if (labelling_.num_written == 0 && ScoreOf(labelling_, span) < options_.min_score)
      return Flaw::kDoubtful;
    const double seconds = boundaries_[phrase + 1].end - boundaries_[phrase].start;
    return seconds > options_.max_seconds ? Flaw::kTooLong : Flaw::kNone;
  }

  // With as much of the pauses around it as makes it long enough; nothing if they cannot. All that
  // a recording says is never too short.
  std::optional<TimeSpan> TimeOf(Index first, Index end) const {
    const Boundary &left = boundaries_[first], &right = boundaries_[end];
    const double lacking = options_.min_seconds - (right.end - left.start);
    const double left_room = left.start - left.earliest_start,
                 room = left_room + right.latest_end - right.end;
    if (lacking <= 0) return TimeSpan{left.start, right.end};
    if (lacking <= room) {
      const double start = left.start - lacking * left_room / room;
      return TimeSpan{start, start + options_.min_seconds};
    }
    if (first > 0 || end + 1 < Size(boundaries_)) return std::nullopt;
    return TimeSpan{left.earliest_start, right.latest_end};
  }

  // A word earns 1, and all else only decides between ways to keep the same words.
  double Worth(Index first, Index end, const TimeSpan &time) const {
    constexpr double kGoodPause = 0.6, kUsualShare = 0.6, kWeight = 0.2;
    const Span span = LabelsOf(first, end);
    const bool ends_sentence =
        span.end == Size(labels_) ||
        EndsSentence(labels_[span.end - 1].word.text, labels_[span.end].word.text);
    const double cut_cost =
        (1 - std::min(boundaries_[end].pause / kGoodPause, 1.0)) + (ends_sentence ? 0 : 0.5);
    const double usual = kUsualShare * options_.max_seconds;
    const double length_cost = std::pow((time.end - time.start) / usual - 1, 2);
    Index num_turns = 0;
    for (Index i = first + 1; i < end; ++i)
      num_turns +=
          labels_[boundaries_[i].label].speaker != labels_[boundaries_[i].label - 1].speaker;
    return static_cast<double>(span.Length()) -
           kWeight * (cut_cost + length_cost + 4 * static_cast<double>(num_turns));
  }

  const Labelling &labelling_;
  const std::vector<Label> &labels_;
  const CuttingOptions &options_;
  std::vector<Boundary> boundaries_;
  std::vector<Flaw> flaws_;
};

}  // namespace

void CuttingOptions::Register(OptionSet *options) {
  options->Register("min-seconds", &min_seconds,
                    "The shortest utterance, unless it is all that a recording says");
  options->Register("max-seconds", &max_seconds, "The longest utterance");
  options->Register("min-score", &min_score,
                    "Without a transcript, leave out phrases whose mean confidence is lower");
}

void CuttingOptions::Check() const {
  CheckOptionRange("max-seconds", max_seconds, 1, 600);
  CheckOptionRange("min-seconds", min_seconds, 0, max_seconds);
  CheckOptionRange("min-score", min_score, 0, 1);
}

std::vector<Cut> CutAtPauses(const Labelling &labelling, const CuttingOptions &options) {
  return PhraseJoiner(labelling, options).Run();
}

double ScoreOf(const Labelling &labelling, Span labels) {
  double sum = 0;
  for (Index i = labels.begin; i < labels.end; ++i) sum += labelling.labels[i].word.confidence;
  return sum / static_cast<double>(labels.Length());
}

}  // namespace jebena
