#include "audio/audio_file.h"

#include <gmock/gmock.h>

#include "audio/wav_layout.h"
#include "base/error.h"
#include "base/files.h"
#include "io/table.h"
#include "support/damaged_copies.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scoped_path.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "support/waves.h"

namespace jebena {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string SpeechBytes() { return ReadFile(DataPath("fbank/slt-a.wav")); }

std::vector<float> SpeechSamples(Index begin, Index end) {
  return AudioFile::FromBytes(SpeechBytes(), "speech").Read(begin, end).samples.Values();
}

// Reads the bytes, and says what was logged meanwhile.
Wave DecodeLogging(const std::string &bytes, const std::string &name, std::string *log) {
  Wave wave;
  testing::internal::CaptureStderr();
  const std::string error = ErrorFrom([&] { wave = AudioFile::FromBytes(bytes, name).Read(); });
  *log = testing::internal::GetCapturedStderr();
  EXPECT_EQ(error, "(no error)");
  return wave;
}

TEST(AudioFile, LosslessFormatsGiveTheSameSamplesAndSeekExactly) {
  for (const std::string format : {"flac", "sph", "aiff", "rifx"}) {
    const AudioFile file = AudioFile::FromPath(DataPath("audio/speech." + format));
    EXPECT_EQ(file.SampleRate(), 16000);
    EXPECT_EQ(file.NumSamples(), format == "flac" ? 19920 : 8000);
    EXPECT_EQ(file.Read().samples.Values(), SpeechSamples(0, file.NumSamples())) << format;
    EXPECT_EQ(file.Read(5001, 7000).samples.Values(), SpeechSamples(5001, 7000)) << format;
  }
}

TEST(AudioFile, LossyFormatsGiveSimilarSamples) {
  for (const std::string format : {"ogg", "opus", "mp3"}) {
    const AudioFile file = AudioFile::FromPath(DataPath("audio/speech." + format));
    EXPECT_EQ(file.NumSamples(), format == "mp3" ? 19920 : 3 * 19920);
    EXPECT_TRUE(AllNear(file.Read(0, 19920).samples.Values(), SpeechSamples(0, 19920), 0.2));
    const std::vector<float> whole = file.Read().samples.Values();
    EXPECT_TRUE(
        AllNear(file.Read(9000, 12000).samples.Values(), {&whole[9000], &whole[12000]}, 1e-2))
        << format;
  }
}

TEST(AudioFile, CutOffRecordingsAreReadAsFarAsTheyGoWithOneWarning) {
  for (const std::string format : {"wav", "flac", "ogg", "opus", "sph", "aiff", "rifx"}) {
    SCOPED_TRACE(format);
    const std::string bytes =
        format == "wav" ? SpeechBytes() : ReadFile(DataPath("audio/speech." + format));
    const std::string name = "cut." + format, cut_bytes = bytes.substr(0, bytes.size() * 3 / 4);
    std::string log;
    std::vector<float> whole = DecodeLogging(bytes, name, &log).samples.Values();
    EXPECT_EQ(log, "");
    const Wave cut = DecodeLogging(cut_bytes, name, &log);
    EXPECT_THAT(log, HasSubstr(name + " is cut off"));
    EXPECT_GT(cut.NumSamples(), Size(whole) / 4);
    ASSERT_LT(cut.NumSamples(), Size(whole));
    whole.resize(cut.NumSamples());
    EXPECT_EQ(cut.samples.Values(), whole);
    DecodeLogging(cut_bytes, name, &log);
    EXPECT_EQ(log, "");
  }
}

TEST(AudioFile, StreamedLengthsMeanToTheEnd) {
  const std::vector<std::pair<Index, Index>> sizes = {
      {0, 0}, {36, 0}, {0xffffffff, 0xffffffff}, {0x7ffff024, 0x7ffff000}, {0, 100}};
  for (const auto &[riff_size, data_size] : sizes) {
    std::string bytes = SpeechBytes(), log;
    bytes.replace(4, 4, EncodeSize(riff_size, false)).replace(40, 4, EncodeSize(data_size, false));
    EXPECT_EQ(DecodeLogging(bytes, "streamed", &log).samples.Values(), SpeechSamples(0, 19920));
    EXPECT_EQ(log, "");
  }
}

TEST(AudioFile, BadFilesAreNamedWithTheCause) {
  const ScopedPath no_ffmpeg("/nonexistent");
  const Scratch scratch;
  const auto expect_error = [](const std::string &path, const std::string &cause) {
    EXPECT_THAT(ErrorFrom([&] { ReadWave(path); }), AllOf(HasSubstr(path), HasSubstr(cause)));
  };
  expect_error(scratch.Path("missing.wav"), "No such file");
  expect_error(scratch.Path(), "directory");
  expect_error(scratch.Write("nothing.wav", ""), "empty");
  expect_error(scratch.Write("text.wav", "These are words, not samples.\n"), "not in a known");
  expect_error(scratch.Write("header.wav", SpeechBytes().substr(0, 30)), "damaged");
  expect_error(scratch.Write("wiped.wav", SpeechBytes().substr(0, 12) + std::string(1 << 22, '\0')),
               "ffmpeg");
  expect_error(scratch.Write("slow.wav", WavBytes(Tone(1, 100, 2))), "sample rate of 2 Hz");

  std::string floats = WavBytes(Tone(0, 20));  // Becomes ten float32 samples.
  floats[20] = 3, floats[32] = 4, floats[34] = 32;
  floats.replace(44 + 4 * 7, 4, EncodeSize(0x7fc00000, false));
  expect_error(scratch.Write("nan.wav", floats), "sample 7 is NaN");
}

TEST(AudioFile, JoinedFilesOfWhichOnlyTheFirstWouldBeHeardAreRefused) {
  for (const std::string format : {"flac", "aiff"}) {
    const std::string bytes = ReadFile(DataPath("audio/speech." + format));
    EXPECT_THAT(ErrorFrom([&] { AudioFile::FromBytes(bytes + bytes, "two").Read(); }),
                HasSubstr("two: it is several files end to end"));
  }
}

TEST(AudioFile, AFileThatChangesGivesAnErrorAndNoOtherSamples) {
  const Scratch scratch;
  const std::string bytes = WavBytes(Tone(440, 300000));
  for (const std::string change : {"truncate -s 1000 a.wav", "cat b.wav > a.wav"}) {
    const std::string path = scratch.Write("a.wav", bytes);
    scratch.Write("b.wav", WavBytes(Tone(880, 300000)));
    ASSERT_EQ(RunCommand("touch -d 2001-01-01 a.wav", scratch.Path()).status, 0);
    const AudioFile file = AudioFile::FromPath(path);
    const WaveBlocks next = file.Blocks();
    ASSERT_TRUE(next());
    ASSERT_EQ(RunCommand(change, scratch.Path()).status, 0);
    EXPECT_THROW(next(), MachineError) << change;
    EXPECT_THAT(ErrorFrom([&] { file.Read(0, 10); }), HasSubstr(path + " changed while"));
  }
  // One that is replaced by renaming is still there to be read.
  const AudioFile file = AudioFile::FromPath(scratch.Write("a.wav", bytes));
  ASSERT_EQ(RunCommand("mv b.wav a.wav", scratch.Path()).status, 0);
  EXPECT_TRUE(WavBytes(file.Read()) == bytes);
}

// Frames of 32,768 zeros at 1 kHz, which take 13 bytes or so each.
std::string SilentFlac(Index num_frames, Index claimed_frames) {
  const auto crc = [](const std::string &bytes, int width, int polynomial) {
    int value = 0;
    for (const unsigned char byte : bytes) {
      value ^= byte << (width - 8);
      for (int bit = 0; bit < 8; ++bit)
        value = (value << 1 ^ (value >> (width - 1) ? polynomial : 0)) & ((1 << width) - 1);
    }
    return EncodeSize(value, /*is_big_endian=*/true).substr(4 - width / 8);
  };
  using namespace std::string_literals;
  std::string bytes = "fLaC\x80\0\0\x22\x80\0\x80\0\0\0\0\0\0\0\0\x3e\x80\xf0"s +
                      EncodeSize(claimed_frames << 15, true) + std::string(16, '\0');
  for (Index n = 0; n < num_frames; ++n) {
    std::string frame = "\xff\xf8\xf0\x08";
    if (n >= 128) frame += static_cast<char>(0xc0 | n >> 6);  // The number, as in UTF-8.
    frame += static_cast<char>(n < 128 ? n : 0x80 | (n & 63));
    frame += crc(frame, 8, 0x07) + "\0\0\0"s;
    bytes += frame + crc(frame, 16, 0x8005);
  }
  return bytes;
}

TEST(AudioFile, ATinyFileOfEndlessSilenceIsRefusedButAFalseClaimIsNotBelieved) {
  constexpr Index kFramesInSixHours = 659;
  EXPECT_EQ(AudioFile::FromBytes(SilentFlac(10, 10), "short").NumSamples(), 10 << 15);
  for (const Index claimed : {kFramesInSixHours + 1, Index{0}})
    EXPECT_THAT(
        ErrorFrom([&] { AudioFile::FromBytes(SilentFlac(kFramesInSixHours + 1, claimed), "x"); }),
        testing::ContainsRegex("from x: its [0-9]+ bytes expand to more than 6 hours"));
  const AudioFile boastful = AudioFile::FromBytes(SilentFlac(10, 100000), "boastful");
  EXPECT_EQ(boastful.NumSamples(), 10 << 15);
  EXPECT_TRUE(boastful.IsCutOff());
}

TEST(AudioFile, DamageIsContained) {
  const ScopedPath no_ffmpeg("/nonexistent");
  const auto expect_bounded = [](const Wave &wave) {
    EXPECT_LE(wave.samples.NumElements(), 200000);
    EXPECT_GE(wave.sample_rate, kMinSampleRate);
  };
  for (const std::string name : {"fbank/n560.wav", "audio/speech.flac", "audio/speech.ogg",
                                 "audio/speech.opus", "audio/speech.aiff", "audio/speech.rifx",
                                 "audio/speech.sph", "audio/speech.mp3", "audio/variable.mp3"}) {
    SCOPED_TRACE(name);
    ExpectDamageIsContained(ReadFile(DataPath(name)), 100, [&](const std::string &bytes) {
      const AudioFile file = AudioFile::FromBytes(bytes, "damaged");
      expect_bounded(file.Read());
      EXPECT_LE(file.Read(300, 500).NumSamples(), 200);
    });
  }
  ExpectDamageIsContained(WavBytes(Tone(440, 50)), 1000, [&](const std::string &bytes) {
    Input archive = Input::FromBytes(bytes, "archive");
    expect_bounded(Codec<Wave>::Read(archive));
  });
}

TEST(WaveTables, ArchivesScriptsAndPipesRoundTrip) {
  const Scratch scratch;
  Wave stereo{8000, Matrix(2, 2)};
  stereo.samples(0, 0) = 0.5f, stereo.samples(0, 1) = 2, stereo.samples(1, 0) = -2;
  TableWriter<Wave> writer("ark,scp:" + scratch.Path("wav.ark") + "," + scratch.Path("wav.scp"));
  writer.Write("empty", Tone(0, 0));
  writer.Write("stereo", stereo);
  writer.Write("tone", Tone(440, 1000));
  writer.Close();
  for (const std::string &rspecifier :
       {"ark:" + scratch.Path("wav.ark"), "scp:" + scratch.Path("wav.scp"),
        "ark:cat " + scratch.Path("wav.ark") + " |"}) {
    const auto waves = ReadTable<Wave>(rspecifier);
    EXPECT_EQ(waves.at("empty").NumSamples(), 0);
    EXPECT_EQ(waves.at("stereo").sample_rate, 8000);
    EXPECT_THAT(waves.at("stereo").samples.Values(),
                testing::ElementsAre(0.5f, 32767 / kInt16Scale, -1, 0));
    EXPECT_TRUE(AllNear(waves.at("tone").samples.Values(), Tone(440, 1000).samples.Values(), 2e-5));
  }
  EXPECT_EQ(ReadWave("cat " + DataPath("audio/speech.flac") + " |").NumSamples(), 19920);

  const std::string cut = scratch.Write("cut.ark", scratch.Read("wav.ark").substr(0, 1000));
  EXPECT_THAT(ErrorFrom([&] { ReadTable<Wave>("ark:" + cut); }),
              AllOf(HasSubstr(cut), HasSubstr("truncated")));
}

}  // namespace
}  // namespace jebena
