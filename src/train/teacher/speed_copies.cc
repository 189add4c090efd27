#include "train/teacher/speed_copies.h"

#include <cmath>
#include <numeric>
#include <unordered_map>

#include "base/strings.h"

namespace jebena {

std::vector<Index> OriginalsOf(const UtteranceList &utterances, const Durations &durations,
                               const std::function<bool(Index, Index)> &have_one_transcript) {
  constexpr double kMaxFramesOff = 4;
  std::unordered_map<std::string_view, Index> places;
  for (Index u = 0; u < Size(utterances); ++u) places.emplace(utterances.Id(u), u);
  std::vector<Index> originals(Size(utterances));
  std::iota(originals.begin(), originals.end(), 0);
  for (Index u = 0; u < Size(utterances); ++u) {
    const std::string_view id = utterances.Id(u);
    const std::size_t dash = id.find('-');
    if (!StartsWith(id, "sp") || dash == std::string_view::npos) continue;
    const std::optional<double> speed = ParseNumber<double>(id.substr(2, dash - 2));
    const auto found = places.find(id.substr(dash + 1));
    // sp1- is more likely a speaker.
    if (!speed || *speed == std::round(*speed) || found == places.end()) continue;
    const Index original = found->second;
    const double frames_off = static_cast<double>(durations.num_frames[u]) * *speed -
                              static_cast<double>(durations.num_frames[original]);
    if (durations.is_estimate[u] || durations.is_estimate[original]
            ? have_one_transcript(u, original)
            : std::abs(frames_off) <= kMaxFramesOff)
      originals[u] = original;
  }
  return originals;
}

}  // namespace jebena
