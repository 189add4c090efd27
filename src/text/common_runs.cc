#include "text/common_runs.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "base/random.h"
#include "text/edit_distance.h"

namespace jebena {
namespace {

// Items a..a_end-1 of one sequence, and b..b_end-1 of the other.
struct MatchBox {
  Index a, a_end, b, b_end;

  Index Area() const { return (a_end - a) * (b_end - b); }
};

void AppendRun(const CommonRun &run, std::vector<CommonRun> *runs) {
  CommonRun *last = runs->empty() ? nullptr : &runs->back();
  if (last != nullptr && last->a + last->length == run.a && last->b + last->length == run.b)
    last->length += run.length;
  else
    runs->push_back(run);
}

// The longest subsequence whose b rises, by patience sorting. The anchors are in order of a.
std::vector<CommonRun> LongestChain(const std::vector<CommonRun> &anchors) {
  std::vector<Index> ends, before(anchors.size());  // The best last anchor for each length.
  for (Index i = 0; i < Size(anchors); ++i) {
    const auto place = std::partition_point(
        ends.begin(), ends.end(), [&](Index end) { return anchors[end].b < anchors[i].b; });
    before[i] = place == ends.begin() ? -1 : place[-1];
    if (place == ends.end())
      ends.push_back(i);
    else
      *place = i;
  }
  std::vector<CommonRun> chain;
  for (Index i = ends.empty() ? -1 : ends.back(); i >= 0; i = before[i])
    chain.push_back(anchors[i]);
  std::reverse(chain.begin(), chain.end());
  return chain;
}

class RunFinder {
 public:
  RunFinder(const MatchedSequence &a, const MatchedSequence &b) : a_(a), b_(b) {}

  std::vector<CommonRun> Find() {
    Match({0, Size(a_.items), 0, Size(b_.items)}, /*depth=*/0);
    return std::move(runs_);
  }

 private:
  void Match(const MatchBox &box, int depth) {
    constexpr Index kLargestTable = 1 << 20;
    constexpr int kDeepest = 3;
    if (box.Area() <= kLargestTable) return MatchByTable(box);
    if (depth == kDeepest) return;
    std::vector<CommonRun> anchors;
    for (const Index length : {8, 4, 24})
      if (anchors.empty()) anchors = UniquePhrases(box, length);
    if (anchors.empty()) anchors = LongRunsOfFewestEdits(box);
    if (anchors.empty()) return;
    MatchBox rest = box;
    for (const CommonRun &anchor : anchors) {
      Match({rest.a, anchor.a, rest.b, anchor.b}, depth + 1);
      AppendRun(anchor, &runs_);
      rest.a = anchor.a + anchor.length;
      rest.b = anchor.b + anchor.length;
    }
    Match(rest, depth + 1);
  }

  // The middle item of each. None if they are so few that chance may have made them.
  std::vector<CommonRun> UniquePhrases(const MatchBox &box, Index length) const {
    constexpr Index kFewest = 4, kAbsent = -1, kRepeated = -2;
    const auto hash = [&](const MatchedSequence &sequence, Index first) {
      RandomKey key;
      for (Index i = first; i < first + length; ++i) key = key.With(sequence.items[i]);
      return key.Bits(0);
    };
    std::unordered_map<std::uint64_t, CommonRun> places;
    for (Index i = box.a; i + length <= box.a_end; ++i) {
      const auto [place, is_new] = places.try_emplace(hash(a_, i), CommonRun{i, kAbsent, 1});
      if (!is_new) place->second.b = kRepeated;
    }
    for (Index j = box.b; j + length <= box.b_end; ++j) {
      if (const auto place = places.find(hash(b_, j)); place != places.end())
        place->second.b = place->second.b == kAbsent ? j : kRepeated;
    }
    std::vector<CommonRun> anchors;
    for (const auto &[phrase, place] : places)
      if (place.b >= 0) anchors.push_back({place.a + length / 2, place.b + length / 2, 1});
    std::sort(anchors.begin(), anchors.end(),
              [](const CommonRun &x, const CommonRun &y) { return x.a < y.a; });
    anchors = LongestChain(anchors);
    if (Size(anchors) < kFewest) anchors.clear();
    return anchors;
  }

  // The middle item of each.
  std::vector<CommonRun> LongRunsOfFewestEdits(const MatchBox &box) const {
    constexpr Index kShortest = 5;
    if (box.Area() > kLongestAlignment * kLongestAlignment) return {};
    const std::vector<std::int32_t> a(a_.items.begin() + box.a, a_.items.begin() + box.a_end),
        b(b_.items.begin() + box.b, b_.items.begin() + box.b_end);
    const std::int32_t num_kinds =
        1 + std::max(*std::max_element(a.begin(), a.end()), *std::max_element(b.begin(), b.end()));
    std::vector<CommonRun> anchors;
    Index i = 0, j = 0, length = 0;
    for (const EditStep step : FindEditSteps(a, b, num_kinds, Ties::kAsAlignText)) {
      length = step == EditStep::kDiagonal && a[i] == b[j] ? length + 1 : 0;
      if (length > 0 && length % kShortest == 0)
        anchors.push_back({box.a + i - kShortest / 2, box.b + j - kShortest / 2, 1});
      i += step == EditStep::kInsertion ? 0 : 1;
      j += step == EditStep::kDeletion ? 0 : 1;
    }
    return anchors;
  }

  // Of ending or beginning a run just before these items.
  float BreakCost(Index i, Index j) const {
    const auto is_break = [](const MatchedSequence &sequence, Index at) {
      return at == Size(sequence.items) || sequence.follows_break[at];
    };
    return 0.35f - (is_break(a_, i) ? 0.05f : 0) - (is_break(b_, j) ? 0.1f : 0);
  }

  // Each cell has the best score within a run and that within a break. Both corners count as runs.
  void MatchByTable(const MatchBox &box) {
    // Skipping an item of each costs less than two single skips, so a break keeps to its diagonal.
    constexpr float kSkipCost = 0.01f, kNever = -1e9f;
    enum Step : char { kNone, kMatch, kSkipA, kSkipB, kSkipBoth };
    enum State { kInRun, kInBreak };
    const Index rows = box.a_end - box.a + 1, cols = box.b_end - box.b + 1;
    if (rows == 1 || cols == 1) return;
    std::vector<std::array<Step, 2>> steps(rows * cols, {kNone, kNone});  // None changes the state.
    std::vector<std::array<float, 2>> above(cols), scores(cols);
    for (Index i = 0; i < rows; ++i, std::swap(above, scores)) {
      for (Index j = 0; j < cols; ++j) {
        std::array<float, 2> &score = scores[j] = {i + j == 0 ? 0 : kNever, kNever};
        const auto offer = [&](State state, float offered, Step step) {
          if (offered <= score[state]) return;
          score[state] = offered;
          steps[i * cols + j][state] = step;
        };
        if (i > 0 && j > 0) {
          if (a_.items[box.a + i - 1] == b_.items[box.b + j - 1])
            offer(kInRun, above[j - 1][kInRun] + 1, kMatch);
          offer(kInBreak, above[j - 1][kInBreak] - kSkipCost, kSkipBoth);
        }
        if (i > 0) offer(kInBreak, above[j][kInBreak] - kSkipCost, kSkipA);
        if (j > 0) offer(kInBreak, scores[j - 1][kInBreak] - kSkipCost, kSkipB);
        const float cost = BreakCost(box.a + i, box.b + j);
        offer(kInRun, score[kInBreak] - cost, kNone);
        offer(kInBreak, score[kInRun] - cost, kNone);
      }
    }
    std::vector<CommonRun> matches;
    State state = kInRun;
    for (Index i = rows - 1, j = cols - 1; i > 0 && j > 0;) {
      const Step step = steps[i * cols + j][state];
      if (step == kNone) {
        state = state == kInRun ? kInBreak : kInRun;
        continue;
      }
      i -= step == kSkipB ? 0 : 1;
      j -= step == kSkipA ? 0 : 1;
      if (step == kMatch) matches.push_back({box.a + i, box.b + j, 1});
    }
    for (auto match = matches.rbegin(); match != matches.rend(); ++match) AppendRun(*match, &runs_);
  }

  const MatchedSequence &a_, &b_;
  std::vector<CommonRun> runs_;
};

// A short run must have a near neighbour, or begin or end both sequences. With each that goes, the
// others may become lonely.
std::vector<CommonRun> WithoutLonelyRuns(std::vector<CommonRun> runs, Index a_size, Index b_size) {
  constexpr std::array<Index, 4> kFarthest = {0, 2, 5, 15};  // By length.
  const auto distance = [](const CommonRun &first, const CommonRun &second) {
    return std::max(second.a - first.a, second.b - first.b) - first.length;
  };
  for (Index num_before = -1; num_before != Size(runs);) {
    num_before = Size(runs);
    std::vector<CommonRun> kept;
    for (Index i = 0; i < Size(runs); ++i) {
      const CommonRun &run = runs[i];
      const Index before = distance(kept.empty() ? CommonRun{0, 0, 0} : kept.back(), run),
                  after = distance(run,
                                   i + 1 < Size(runs) ? runs[i + 1] : CommonRun{a_size, b_size, 0});
      if (run.length >= Size(kFarthest) || std::min(before, after) <= kFarthest[run.length])
        kept.push_back(run);
    }
    runs = std::move(kept);
  }
  return runs;
}

}  // namespace

std::vector<CommonRun> FindCommonRuns(const MatchedSequence &a, const MatchedSequence &b) {
  return WithoutLonelyRuns(RunFinder(a, b).Find(), Size(a.items), Size(b.items));
}

}  // namespace jebena
