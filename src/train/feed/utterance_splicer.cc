#include "train/feed/utterance_splicer.h"

#include <algorithm>

#include "audio/resample.h"
#include "base/error.h"

namespace jebena {

void UtteranceSplicer::Add(Index utterance, double seconds) {
  all_.push_back(utterance);
  if (options_.probability == 0 || seconds > JoinOptions::kMaxClipSeconds) return;
  joinable_.push_back(utterance);
  longest_joinable_ = std::max(longest_joinable_, seconds);
}

bool UtteranceSplicer::IsJoinable(Index utterance) const {
  return std::binary_search(joinable_.begin(), joinable_.end(), utterance);
}

double UtteranceSplicer::MaxAddedSeconds(Index utterance) const {
  constexpr double kWindowSeconds = 0.05;  // A clip may be that much longer than its frames.
  if (!IsJoinable(utterance)) return 0;
  return (JoinOptions::kMaxClips - 1) * (options_.gap_seconds + longest_joinable_ + kWindowSeconds);
}

std::vector<Index> UtteranceSplicer::DrawFollowers(Index utterance, RandomKey key) const {
  if (!IsJoinable(utterance) || key.Uniform(0) >= options_.probability) return {};
  std::vector<Index> followers(1 + key.Below(JoinOptions::kMaxClips - 1, 1));
  for (Index i = 0; i < Size(followers); ++i)
    followers[i] = joinable_[key.With("follower").Below(Size(joinable_), i)];
  return followers;
}

Wave UtteranceSplicer::Read(Index utterance, double speed, int sample_rate) const {
  const Wave clip = source_.ReadAudio(utterance, speed);
  return clip.sample_rate == sample_rate ? clip : Resample(clip, sample_rate);
}

Wave UtteranceSplicer::Join(Wave first, Index utterance, double speed, RandomKey key) const {
  // Words in the midst of speech that has no transcript are none, so a pause must part the two.
  constexpr double kLeastShareBesideWordless = 0.4;
  const auto is_wordless = [&](Index u) { return source_.Dir().utterances.Text(u).empty(); };
  Index previous = utterance, number = 0;
  for (const Index next : DrawFollowers(utterance, key)) {
    const double least = is_wordless(previous) || is_wordless(next) ? kLeastShareBesideWordless : 0;
    const double draw = key.With("gap").Uniform(number++);  // Short gaps are the harder.
    AppendAfterGap(Read(next, speed, first.sample_rate),
                   options_.gap_seconds * (least + (1 - least) * draw * draw * draw), &first);
    previous = next;
  }
  return first;
}

Wave UtteranceSplicer::DrawBabble(Index num_samples, int sample_rate, double speed,
                                  RandomKey key) const {
  // Neighbours mostly have one speaker.
  constexpr Index kNumClips = 5, kNeighbourhood = 200;
  const Index first = key.Below(Size(all_), 0);
  std::vector<Wave> clips;
  for (Index i = 1; i <= kNumClips; ++i) {
    try {
      const Index utterance = all_[(first + key.Below(kNeighbourhood, i)) % Size(all_)];
      clips.push_back(Read(utterance, speed, sample_rate));
    } catch (const MachineError &) {
      throw;
    } catch (const Error &) {
      continue;  // The corpus names it when its own turn comes.
    }
  }
  return Babble(clips, num_samples, sample_rate, key.With("pieces"));
}

}  // namespace jebena
