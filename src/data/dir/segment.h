#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace jebena {

// The part of a recording that a line of `segments` picks.
struct Segment {
  // Times beyond this are typing errors, and would overflow a count of samples.
  static constexpr double kMaxSeconds = 1e9;
  // Ends are often rounded up; more than this means that they belong to other audio.
  static constexpr double kMaxOvershootSeconds = 0.5;

  double start = 0;  // Seconds.
  double end = -1;   // Seconds; -1 is the end of the recording.
  int channel = -1;  // From 0; -1 if none is named.

  // From what follows the utterance and the recording. Nothing if that is malformed.
  static std::optional<Segment> Parse(std::string_view text);
  std::string ToText() const;
  bool HasValidTimes() const;
  // Throws, naming `location`, unless it suits a recording of this length.
  void CheckFits(double recording_seconds, std::string_view location) const;
};

// The channel, from 0, that reco2file_and_channel means by A or 1, and by B or 2.
std::optional<int> ChannelOfSide(std::string_view side);
// What a CTM calls a channel: A to Z, and then its number from 1.
std::string SideOfChannel(int channel);

}  // namespace jebena
