#include "audio/sound_clock.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "audio/audio_file.h"
#include "base/strings.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/waves.h"

namespace jebena {
namespace {

// The edits for runs of frames, each run given by its first stamp and its seconds.
std::string EditsFor(const SoundClock::Container &container,
                     const std::vector<std::pair<double, double>> &runs) {
  SoundClock clock(container);
  for (const auto &[start, length] : runs) {
    for (int i = 0; i < 8 * length; ++i) clock.Add(start + i / 8.0, 1 / 8.0);
  }
  std::vector<std::string> edits;
  for (const SoundClock::Edit &edit : clock.Edits())
    edits.push_back(fmt::format("{:g} at {:g}", edit.length, edit.at));
  return Join(edits, ", ");
}

TEST(SoundClock, FollowsStartsGapsAndOverlapsButNoJitterOrRestart) {
  SoundClock::Container video;
  video.has_video = true;
  EXPECT_EQ(EditsFor(video, {{0.25, 2}, {5.25, 2}}), "0.25 at 0, 3 at 2");
  EXPECT_EQ(EditsFor(video, {{0, 2}, {2.05, 2}, {3.95, 2}}), "");
  EXPECT_EQ(EditsFor(video, {{0, 2}, {900, 0.125}, {2.125, 2}}), "");
  EXPECT_EQ(EditsFor(video, {{0, 9}, {8.75, 2}}), "-0.25 at 9");
  EXPECT_EQ(EditsFor(video, {{0, 1}, {0.75, 1}}), "");
  EXPECT_EQ(EditsFor(video, {{0, 9}, {0, 2}, {3, 2}}), "1 at 11");
  EXPECT_EQ(EditsFor(video, {{0, 2}, {7202, 2}}), "7200 at 2");
  video.may_restart = true;
  video.start = 100;
  EXPECT_EQ(EditsFor(video, {{101, 2}, {9000, 2}}), "1 at 0");

  SoundClock::Container sound;
  sound.starts_at_zero = true;
  for (const auto &[start, edits] : {std::pair(0.25, ""), {4, "4 at 0"}, {9000, ""}}) {
    sound.start = start;
    EXPECT_EQ(EditsFor(sound, {{start, 2}}), edits);
  }
}

class Containers : public testing::Test {
 protected:
  void SetUp() override {
    if (RunCommand("command -v ffmpeg").status != 0) GTEST_SKIP() << "ffmpeg is not installed.";
    scratch_.Write("tone.wav", WavBytes(Tone(440, 32000)));
    scratch_.Write("quiet.wav", WavBytes(Tone(0, 16000)));
  }

  std::string Make(const std::string &arguments, const std::string &name) {
    const CommandResult result =
        RunCommand("ffmpeg -v error -y " + arguments + " " + name, scratch_.Path());
    EXPECT_EQ(result.status, 0) << result.err;
    return scratch_.Path(name);
  }

  // The times at which the tone starts and stops, to the nearest half second.
  static std::vector<double> Edges(const std::string &path) {
    const Wave wave = ReadWave(path);
    const Index step = wave.sample_rate / 2;
    std::vector<double> edges;
    for (Index begin = 0; begin < wave.NumSamples() + step; begin += step) {
      double energy = 0;
      for (Index t = begin; t < std::min(begin + step, wave.NumSamples()); ++t)
        energy += wave.samples(0, t) * wave.samples(0, t);
      if ((energy > step / 16.0) != (edges.size() % 2 == 1))
        edges.push_back(static_cast<double>(begin) / wave.sample_rate);
    }
    return edges;
  }

  Scratch scratch_;
  std::string picture_ = "-f lavfi -i color=s=32x32:r=5:d=30 ";
};

TEST_F(Containers, SamplesLieAtTheirTimeOnTheClock) {
  const std::string gap = " -af 'asetpts=PTS+gte(N\\,16000)*12/TB' -c:v mpeg2video -c:a aac";
  for (const std::string name : {"a.mkv", "a.mp4", "a.ts"}) {
    EXPECT_THAT(Edges(Make(picture_ + "-itsoffset 9 -i tone.wav" + gap, name)),
                testing::ElementsAre(9, 10, 22, 23))
        << name;
  }
  const std::string late_gap =
      "-stream_loop 1 -i tone.wav -af 'asetpts=PTS+gte(N\\,48000)*5/TB' -c:a ";
  for (const std::string codec : {"libopus", "libvorbis"}) {
    // Only whole pages have times, so the gap's place is known to a page: a second.
    EXPECT_THAT(Edges(Make(late_gap + codec, codec + ".ogg")),
                testing::ElementsAre(0, testing::DoubleNear(3, 1.1), testing::DoubleNear(8, 1.1),
                                     testing::DoubleNear(9, 0.1)));
  }
  EXPECT_THAT(Edges(Make("-itsoffset 4 -i tone.wav -c:a aac", "a.m4a")),
              testing::ElementsAre(4, 6));
  EXPECT_THAT(Edges(Make("-i tone.wav -output_ts_offset 500", "b.ts")), testing::ElementsAre(0, 2));
  const std::string days =
      Make("-i tone.wav -af 'asetpts=PTS+gte(N\\,16000)*300000/TB' -c:a pcm_s16le", "days.mka");
  EXPECT_THAT(ErrorFrom([&] { ReadWave(days); }),
              testing::HasSubstr("days.mka: its time stamps leave gaps of more than 6 hours"));
}

TEST_F(Containers, APlainAudioFileGivesJustWhatItsDecoderDoes) {
  for (const std::string name : {"a.m4a", "a.webm", "a.wma", "a.g722"}) {
    const Wave wave = ReadWave(Make("-i tone.wav", name));
    EXPECT_TRUE(wave.samples.Values() ==
                ReadWave(Make("-i " + name + " -c:a pcm_f32le", "plain.wav")).samples.Values())
        << name;
  }
}

TEST_F(Containers, TheDefaultTrackIsReadAndOthersAreMentionedOnce) {
  const std::string tracks =
      "-i quiet.wav -i tone.wav -map 0 -map 1 -c:a flac -metadata:s:a:0 language=deu ";
  const std::string path = Make(tracks + "-disposition:a:0 0 -disposition:a:1 default", "2.mkv");
  testing::internal::CaptureStderr();
  EXPECT_THAT(Edges(path), testing::ElementsAre(0, 2));
  ReadWave(path);
  EXPECT_THAT(Split(Trim(testing::internal::GetCapturedStderr()), '\n'),
              testing::ElementsAre(testing::ContainsRegex("2 sound tracks.*track 1.* 0 .*deu")));
  EXPECT_THAT(Edges(Make(tracks, "1.mkv")), testing::IsEmpty());
}

}  // namespace
}  // namespace jebena
