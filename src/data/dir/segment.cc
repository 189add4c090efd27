#include "data/dir/segment.h"

#include <fmt/format.h>

#include <cmath>

#include "base/error.h"
#include "base/index.h"
#include "base/strings.h"

namespace jebena {

std::optional<Segment> Segment::Parse(std::string_view text) {
  const std::vector<std::string> fields = SplitWords(text);
  if (Size(fields) != 2 && Size(fields) != 3) return std::nullopt;
  Segment segment;
  segment.start = ParseNumber<double>(fields[0]).value_or(NAN);
  segment.end = ParseNumber<double>(fields[1]).value_or(NAN);
  if (!segment.HasValidTimes()) return std::nullopt;
  if (Size(fields) == 2) return segment;
  segment.channel = ParseNumber<int>(fields[2]).value_or(ChannelOfSide(fields[2]).value_or(-1));
  return segment.channel < 0 ? std::nullopt : std::optional(segment);
}

std::string Segment::ToText() const {
  // Seven decimals tell samples apart at any rate.
  const auto seconds = [](double value) {
    std::string text = fmt::format("{:.7f}", value);
    text.erase(text.find_last_not_of('0') + 1);
    if (text.back() == '.') text.pop_back();
    return text;
  };
  return seconds(start) + " " + seconds(end) + (channel < 0 ? "" : " " + NumberToText(channel));
}

bool Segment::HasValidTimes() const {
  return start >= 0 && start < kMaxSeconds && (end == -1 || (end > start && end < kMaxSeconds));
}

void Segment::CheckFits(double recording_seconds, std::string_view location) const {
  if ((start > 0 && start >= recording_seconds) || end > recording_seconds + kMaxOvershootSeconds)
    JEBENA_ERROR << "Its segment runs from " << start << " to " << end << " s, but " << location
                 << " lasts only " << recording_seconds << " s.";
}

std::optional<int> ChannelOfSide(std::string_view side) {
  if (side == "A" || side == "a" || side == "1") return 0;
  if (side == "B" || side == "b" || side == "2") return 1;
  return std::nullopt;
}

std::string SideOfChannel(int channel) {
  const bool has_letter = channel < 26;
  return has_letter ? std::string(1, static_cast<char>('A' + channel))
                    : NumberToText(channel + Index{1});
}

}  // namespace jebena
