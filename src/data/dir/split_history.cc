#include "data/dir/split_history.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/files.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/shell_command.h"
#include "base/strings.h"
#include "data/dir/location.h"
#include "data/dir/replacement.h"
#include "data/recordings.h"
#include "io/text_lines.h"

namespace jebena {
namespace {

double EndOf(const Segment &segment) {
  return segment.end < 0 ? Segment::kMaxSeconds : segment.end;
}

std::uint64_t HashOfName(const std::string &location) {
  std::filesystem::path name = location;
  if (!EndsWith(location, "|") && HasAudioExtension(location))
    name = name.lexically_normal().replace_extension();
  return RandomKey::Hash(name.native());
}

std::uint64_t HashOfSound(const Utterance &utterance) {
  const UtteranceScope scope(utterance.id);
  try {
    const AudioFile file = OpenRecording(utterance.location);
    const Index middle = file.NumSamples() / 2, reach = 2 * Index{file.SampleRate()};
    const Wave wave = file.Read(std::max<Index>(middle - reach, 0), middle + reach);
    const float *begin = wave.samples.Data(), *end = begin + wave.samples.NumElements();
    if (std::all_of(begin, end, [](float sample) { return sample == 0; })) return 0;
    const std::string_view bytes(reinterpret_cast<const char *>(begin), 4 * (end - begin));
    return RandomKey().With(bytes).With(file.NumSamples()).Bits(0) | 1;
  } catch (const Error &error) {
    ThrowIfMachineIsAtFault("Utterance " + utterance.id + ": ", error, utterance.location,
                            /*blames_missing_folders=*/false);
    return 0;
  }
}

std::optional<std::uint64_t> ParseHash(std::string_view text) {
  std::uint64_t hash = 0;
  const char *end = text.data() + text.size();
  if (std::from_chars(text.data(), end, hash, 16).ptr != end) return std::nullopt;
  return hash;
}

}  // namespace

bool Stretch::Overlaps(const Stretch &other) const {
  const Segment &a = segment, &b = other.segment;
  if (a.channel >= 0 && b.channel >= 0 && a.channel != b.channel) return false;
  const double shorter = std::min(EndOf(a) - a.start, EndOf(b) - b.start);
  const double shared = std::min(EndOf(a), EndOf(b)) - std::max(a.start, b.start);
  return shared > std::min(0.5, shorter / 4);
}

std::vector<Stretch> StretchesOf(const UtteranceList &utterances) {
  std::unordered_map<std::string_view, Index> first_of_location;
  std::vector<Index> firsts;
  for (Index u = 0; u < Size(utterances); ++u) {
    if (first_of_location.emplace(utterances.Location(u), u).second) firsts.push_back(u);
  }
  std::vector<Stretch> stretches(utterances.size());
  Progress progress("Identifying recordings", Size(firsts));
  ParallelFor(Size(firsts), 1, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i, progress.Advance()) {
      const Utterance utterance = utterances[firsts[i]];
      stretches[firsts[i]].name = HashOfName(utterance.location);
      stretches[firsts[i]].sound = HashOfSound(utterance);
    }
  });
  for (Index u = 0; u < Size(utterances); ++u) {
    stretches[u] = stretches[first_of_location.at(utterances.Location(u))];
    stretches[u].segment = utterances.SegmentOf(u).value_or(Segment());
    stretches[u].segment.channel = utterances[u].channel;
  }
  return stretches;
}

void StretchSet::Add(const Stretch &stretch) {
  const Segment &segment = stretch.segment;
  const auto [begin, end] = by_name_[stretch.name].by_start.equal_range(segment.start);
  const bool is_there = std::any_of(begin, end, [&](const auto &entry) {
    const Stretch &other = all_[entry.second];
    return other.sound == stretch.sound && other.segment.end == segment.end &&
           other.segment.channel == segment.channel;
  });
  if (is_there) return;
  const auto add_to = [&](Timeline *timeline) {
    timeline->by_start.emplace(segment.start, Size(all_));
    timeline->longest = std::max(timeline->longest, EndOf(segment) - segment.start);
  };
  add_to(&by_name_[stretch.name]);
  if (stretch.sound != 0) add_to(&by_sound_[stretch.sound]);
  all_.push_back(stretch);
}

bool StretchSet::Overlaps(const Stretch &stretch, By by) const {
  const auto &timelines = by == By::kName ? by_name_ : by_sound_;
  const auto found = timelines.find(by == By::kName ? stretch.name : stretch.sound);
  if (found == timelines.end()) return false;
  const Timeline &timeline = found->second;
  return std::any_of(timeline.by_start.lower_bound(stretch.segment.start - timeline.longest),
                     timeline.by_start.upper_bound(EndOf(stretch.segment)),
                     [&](const auto &entry) { return all_[entry.second].Overlaps(stretch); });
}

SplitHistory SplitHistory::Read(const std::string &path) {
  SplitHistory history;
  if (!FileExists(path)) return history;
  Input input = Input::FromPath(path);
  LineReader reader(&input);
  for (TextLine line; ReadTextLine(&reader, &line);) {
    StretchSet *set = line.key == "train"  ? &history.train
                      : line.key == "dev"  ? &history.dev
                      : line.key == "test" ? &history.test
                                           : nullptr;
    const std::vector<std::string> words = SplitWords(line.value);
    std::optional<std::uint64_t> name, sound;
    std::optional<Segment> segment;
    if (Size(words) > 2) {
      name = ParseHash(words[0]);
      sound = ParseHash(words[1]);
      segment = Segment::Parse(Join({words.begin() + 2, words.end()}));
    }
    if (set == nullptr || !name || !sound || !segment)
      JEBENA_ERROR << reader.Where() << ": This is no line of a history of splits.";
    set->Add({*name, *sound, *segment});
  }
  return history;
}

void SplitHistory::Write(const std::string &path) const {
  Replacement file(path);
  for (const auto &[part, set] : {std::pair{"train", &train}, {"dev", &dev}, {"test", &test}}) {
    for (const Stretch &stretch : set->All()) {
      const Segment &cut = stretch.segment;
      file.Write(fmt::format("{} {:x} {:x} ", part, stretch.name, stretch.sound) +
                 NumberToText(cut.start) + " " + NumberToText(cut.end) +
                 (cut.channel < 0 ? "" : " " + NumberToText(cut.channel)) + "\n");
    }
  }
  file.Install();
}

bool SplitHistory::WouldLeak(const Stretch &stretch) const {
  using By = StretchSet::By;
  if (train.Overlaps(stretch, By::kName)) return true;
  const auto was_in = [&](const StretchSet &set) {
    return set.Overlaps(stretch, By::kName) && set.Overlaps(stretch, By::kSound);
  };
  return train.Overlaps(stretch, By::kSound) && !was_in(dev) && !was_in(test);
}

}  // namespace jebena
