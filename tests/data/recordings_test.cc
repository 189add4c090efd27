#include "data/recordings.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/shell_command.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/waves.h"

namespace jebena {
namespace {

using testing::HasSubstr;

constexpr Index kAmpleCache = 1 << 26;

Utterance SegmentOf(const std::string &location, double start, double end) {
  return {"u", "u", "", location, Segment{start, end}};
}

std::vector<float> SamplesBetween(const Wave &wave, Index begin, Index end) {
  std::vector<float> samples;
  for (Index channel = 0; channel < wave.NumChannels(); ++channel)
    samples.insert(samples.end(), wave.samples.Row(channel) + begin,
                   wave.samples.Row(channel) + end);
  return samples;
}

TEST(PagedWave, GivesBackAnyStretchExactlyAndReusesItsPages) {
  // 16-bit values, then others, in three channels, which no page holds a whole number of.
  Wave wave{8000, RandomFeatures(3, 50000, 1)};
  for (Index channel = 0; channel < 3; ++channel) {
    for (Index t = 0; t < 30000; ++t)
      wave.samples(channel, t) = std::round(1000 * wave.samples(channel, t)) / kInt16Scale;
  }
  PageFile file;
  {
    PagedWave paged(&file, 8000, 3);
    paged.Append(wave);
    paged.Finish();
    EXPECT_LT(file.BytesInUse(), 4 * wave.samples.NumElements());
    for (int seed = 0; seed < 20; ++seed) {
      const Index begin = RandomKey(seed).Below(50000, 0),
                  end = begin + RandomKey(seed).Below(30000, 1);
      EXPECT_EQ(paged.Read(begin, end).samples.Values(),
                SamplesBetween(wave, begin, std::min<Index>(end, 50000)));
    }
  }
  EXPECT_EQ(file.BytesInUse(), 0);
}

TEST(Recordings, ShuffledSegmentsAreThoseOfTheWholeWhateverTheCacheHolds) {
  std::vector<std::string> locations = {"cat " + DataPath("audio/speech.flac") + " |"};
  for (const char *format : {"mp3", "ogg", "opus", "flac"})
    locations.push_back(DataPath("audio/speech.") + format);
  std::vector<Wave> wholes(locations.size());
  std::transform(locations.begin(), locations.end(), wholes.begin(), ReadWave);
  for (const Index cache_bytes : {Index{0}, kAmpleCache}) {
    Recordings recordings(cache_bytes);
    ParallelFor(30, 1, [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) {
        const Index r = RandomKey(i).Below(Size(locations), 0);
        const Index begin = RandomKey(i).Below(wholes[r].NumSamples() - 999, 1), end = begin + 999;
        const double rate = wholes[r].sample_rate;
        EXPECT_EQ(
            recordings.Read(SegmentOf(locations[r], begin / rate, end / rate)).samples.Values(),
            SamplesBetween(wholes[r], begin, end))
            << locations[r];
      }
    });
  }
}

TEST(Recordings, RunsEachCommandOnceUnlessTheCacheIsFull) {
  const auto count_runs = [](Index cache_bytes) {
    const Scratch scratch;
    const std::string wav = scratch.Write("a.wav", WavBytes(Tone(440, 16000)));
    Recordings recordings(cache_bytes);
    for (int i = 0; i < 36; ++i) {
      const Utterance utterance =
          SegmentOf("printf " + std::string(1, static_cast<char>('a' + i % 12)) + " >>" +
                        scratch.Path("runs") + "; cat " + wav + " |",
                    0.5, 0.6);
      EXPECT_EQ(recordings.Measure(utterance).num_samples, 1600);
      EXPECT_EQ(recordings.Read(utterance).NumSamples(), 1600);
    }
    return Size(scratch.Read("runs"));
  };
  EXPECT_EQ(count_runs(kAmpleCache), 12);
  testing::internal::CaptureStderr();
  EXPECT_EQ(count_runs(6 * PageFile::kPageSize), 36);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("--audio-cache-gb"));
}

TEST(Recordings, WaitsForAHangingCommandOnlyOnce) {
  const Scratch scratch;
  Recordings recordings(kAmpleCache);
  PipeOptions::Global().timeout = 0.3;
  const Utterance utterance =
      SegmentOf("echo run >>" + scratch.Path("runs") + "; sleep 1000 |", 0, 1);
  for (int i = 0; i < 2; ++i)
    EXPECT_THAT(ErrorFrom([&] { recordings.Read(utterance); }), HasSubstr("silent for 0.3 s"));
  PipeOptions::Global() = {};
  EXPECT_EQ(scratch.Read("runs"), "run\n");
}

TEST(Recordings, ACutOffRecordingGivesWhatItHasOfASegment) {
  const Scratch scratch;
  const std::string path =
      scratch.Write("a.wav", WavBytes(Tone(440, 80000)).substr(0, 44 + 2 * 16000));
  Recordings recordings(kAmpleCache);
  EXPECT_EQ(recordings.Measure(SegmentOf(path, 0.75, 3)).num_samples, 4000);
  EXPECT_EQ(recordings.Read(SegmentOf(path, 0.75, 3)).NumSamples(), 4000);
  EXPECT_EQ(recordings.Read(SegmentOf(path, 2, 3)).NumSamples(), 0);
}

TEST(Recordings, ARecordingThatChangesBetweenItsSegmentsIsNoLongerRead) {
  const Scratch scratch;
  const std::string bytes = WavBytes(Tone(440, 32000)), path = scratch.Write("a.wav", bytes);
  Recordings recordings(kAmpleCache);
  EXPECT_EQ(recordings.Read(SegmentOf(path, 0, 1)).NumSamples(), 16000);
  scratch.Write("a.wav", bytes.substr(0, 40000));
  EXPECT_THROW(recordings.Read(SegmentOf(path, 1, 2)), MachineError);
}

TEST(Recordings, PicksAChannelThatACommandMayHavePickedAlready) {
  const Scratch scratch;
  Wave stereo{8000, Matrix(2, 1, 0.25)};
  stereo.samples(1, 0) = 0.5;
  Utterance utterance{"u", "u", "", scratch.Write("2.wav", WavBytes(stereo))};
  utterance.channel = 1;
  Recordings recordings(0);
  EXPECT_THAT(recordings.Read(utterance).samples.Values(), testing::ElementsAre(0.5));
  utterance.location = scratch.Write("1.wav", WavBytes(SelectChannel(stereo, 1)));
  EXPECT_THAT(ErrorFrom([&] { recordings.Read(utterance); }), HasSubstr("no channel 1"));
  utterance.may_be_extracted = true;
  EXPECT_THAT(recordings.Read(utterance).samples.Values(), testing::ElementsAre(0.5));
}

}  // namespace
}  // namespace jebena
