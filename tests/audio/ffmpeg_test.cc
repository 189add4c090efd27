#include <gmock/gmock.h>

#include <filesystem>

#include "audio/audio_file.h"
#include "base/error.h"
#include "base/files.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scoped_path.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "support/waves.h"

namespace jebena {
namespace {

// The only program on the PATH is a script called ffmpeg, if the test writes one.
class MockFfmpeg : public testing::Test {
 protected:
  void Install(const std::string &commands) {
    const std::string script =
        "#!/bin/sh\nPATH='" + path_.Previous() + "'\ncd '" + scratch_.Path() + "'\n";
    std::filesystem::permissions(scratch_.Write("ffmpeg", script + commands + "\n"),
                                 std::filesystem::perms::owner_all);
  }
  static std::string ErrorOf(const std::string &bytes) {
    return ErrorFrom([&] {
      try {
        AudioFile::FromBytes(bytes, "talk");
      } catch (const MachineError &error) {
        JEBENA_ERROR << "machine: " << error.what();
      }
    });
  }

  Scratch scratch_;
  ScopedPath path_{scratch_.Path()};
};

TEST_F(MockFfmpeg, GetsTheBytesAsASeekableFileAndNeverTheName) {
  const std::string wav = scratch_.Write("decoded", WavBytes(Tone(440, 100)));
  Install("test -f /dev/stdin && cat > input && echo \"$*\" > arguments && cat decoded");
  const std::string path = scratch_.Write("-a $(talk); 'b'.m4a", "from a file");
  EXPECT_EQ(AudioFile::FromPath(path).Read().samples.Values(), ReadWave(wav).samples.Values());
  EXPECT_EQ(scratch_.Read("input"), "from a file");
  EXPECT_THAT(scratch_.Read("arguments"), testing::Not(testing::HasSubstr("talk")));
  EXPECT_EQ(AudioFile::FromBytes("from a pipe", "talk").NumSamples(), 100);
  EXPECT_EQ(scratch_.Read("input"), "from a pipe");
}

TEST_F(MockFfmpeg, IsNotStartedForWhatLibsndfileReads) {
  Install("touch started");
  EXPECT_EQ(ReadWave(DataPath("audio/speech.flac")).NumSamples(), 19920);
  EXPECT_THAT(scratch_.List(), testing::ElementsAre("ffmpeg"));
}

TEST_F(MockFfmpeg, ItsAbsenceAndItsFailuresAreExplained) {
  using testing::ContainsRegex;
  const std::string m4a = ReadFile(DataPath("audio/speech.m4a"));
  EXPECT_THAT(ErrorOf(m4a), ContainsRegex("machine: talk: .*ffmpeg, which is not on the PATH"));
  const std::string ogg = ReadFile(DataPath("audio/speech.ogg"));
  EXPECT_THAT(ErrorOf(ogg + ogg), ContainsRegex("machine: .*not on the PATH"));
  EXPECT_EQ(ErrorOf(std::string(100, 'x')),
            "Cannot read audio from talk: it is not in a known audio format.");
  Install("echo '[mov @ 0x1] [error] moov atom not found' >&2; exit 1");
  EXPECT_THAT(ErrorOf(m4a), ContainsRegex("^Cannot .* talk: .*either: moov atom not found"));
  Install("kill -KILL $$");
  EXPECT_THAT(ErrorOf(m4a), ContainsRegex("machine: talk: .*signal 9"));
  Install("echo 'error while loading shared libraries' >&2; exit 127");
  EXPECT_THAT(ErrorOf(m4a), ContainsRegex("machine: talk: .*status 127"));
  Install("echo '[error] Error while decoding: Cannot allocate memory' >&2");
  EXPECT_THAT(ErrorOf(m4a), ContainsRegex("machine: talk: .*allocate memory"));
  scratch_.Write("decoded", WavBytes(Tone(440, 0)));
  Install("cat decoded");
  EXPECT_THAT(ErrorOf("x"), ContainsRegex("talk: .*no sound"));
}

TEST(RealFfmpeg, DecodesM4aAndVideoButNoPlaylist) {
  if (RunCommand("command -v ffmpeg").status != 0) GTEST_SKIP() << "ffmpeg is not installed.";
  const Scratch scratch;
  const std::string m4a = DataPath("audio/speech.m4a");
  const Wave speech = ReadWave(DataPath("fbank/slt-a.wav"));
  scratch.Write("picture", std::string(256, 'x'));
  ASSERT_EQ(RunCommand("ffmpeg -f rawvideo -pix_fmt gray -s 16x16 -i picture -i '" + m4a +
                           "' -c:v mpeg4 -c:a copy video.mp4",
                       scratch.Path())
                .status,
            0);
  for (const std::string &name : {m4a, "cat '" + m4a + "' |", scratch.Path("video.mp4")}) {
    const Wave wave = AudioFile::Open(name).Read(0, speech.NumSamples());
    EXPECT_EQ(wave.sample_rate, 16000);
    EXPECT_TRUE(AllNear(wave.samples.Values(), speech.samples.Values(), 0.2)) << name;
  }
  const std::string list = scratch.Write("list", "ffconcat version 1.0\nfile video.mp4\n");
  EXPECT_THAT(ErrorFrom([&] { ReadWave(list); }), testing::EndsWith("cannot read it either."));
}

}  // namespace
}  // namespace jebena
