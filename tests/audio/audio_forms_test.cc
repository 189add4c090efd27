#include <gmock/gmock.h>

#include <cmath>

#include "audio/audio_file.h"
#include "audio/channel_choice.h"
#include "audio/resample.h"
#include "audio/wav_layout.h"
#include "base/files.h"
#include "base/strings.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "support/waves.h"

namespace jebena {
namespace {

using namespace std::string_literals;

std::string LittleEndian(Index value, Index size) {
  return EncodeSize(value, false).substr(0, size);
}

std::string Chunk(const std::string &name, const std::string &body) {
  return name + LittleEndian(Size(body), 4) + body + std::string(body.size() % 2, '\0');
}

struct Encoding {
  int tag, bits;
  std::string bytes;
  std::vector<float> samples;
};

std::string MonoWav(const Encoding &encoding, bool is_extensible, const std::string &other_chunks) {
  const int width = encoding.bits / 8;
  std::string format = LittleEndian(is_extensible ? 0xfffe : encoding.tag, 2) + LittleEndian(1, 2) +
                       LittleEndian(8000, 4) + LittleEndian(8000 * width, 4) +
                       LittleEndian(width, 2) + LittleEndian(encoding.bits, 2);
  if (is_extensible)
    format += LittleEndian(22, 2) + LittleEndian(encoding.bits, 2) + LittleEndian(4, 4) +
              LittleEndian(encoding.tag, 4) + "\0\0\x10\0\x80\0\0\xaa\0\x38\x9b\x71"s;
  return Chunk("RIFF", "WAVE" + other_chunks + Chunk("fmt ", format) + other_chunks +
                           Chunk("data", encoding.bytes) + other_chunks);
}

TEST(AudioForms, EachWavEncodingGivesItsValuesUnderAnyHeader) {
  constexpr int kPcm = 1, kFloat = 3, kALaw = 6, kMuLaw = 7;
  const std::vector<Encoding> encodings = {
      {kPcm, 8, "\0\x80\xc0\x81"s, {-1, 0, 0.5f, 0x1p-7f}},
      {kPcm, 16, "\0\x80\0\x40\1\0"s, {-1, 0.5f, 0x1p-15f}},
      {kPcm, 24, "\0\0\x80\0\0\x40\1\0\0\0\0\0"s, {-1, 0.5f, 0x1p-23f, 0}},
      {kPcm, 32, "\0\0\0\x80\0\0\0\x40\1\0\0\0"s, {-1, 0.5f, 0x1p-31f}},
      {kFloat, 32, "\0\0\x80\xbf\0\0\xc0\x3f"s, {-1, 1.5f}},
      {kFloat, 64, "\0\0\0\0\0\0\xd0\xbf"s, {-0.25f}},
      // G.711's extremes, and its values next to zero.
      {kMuLaw,
       8,
       "\0\x80\xff\xfe"s,
       {-32124 / kInt16Scale, 32124 / kInt16Scale, 0, 8 / kInt16Scale}},
      {kALaw,
       8,
       "\x2a\xaa\x55\xd5"s,
       {-32256 / kInt16Scale, 32256 / kInt16Scale, -8 / kInt16Scale, 8 / kInt16Scale}}};
  const std::string extras =
      Chunk("JUNK", "odd") + Chunk("LIST", "INFO" + Chunk("INAM", "data\0"s));
  for (const Encoding &encoding : encodings) {
    for (const bool is_extensible : {false, true}) {
      for (const std::string &chunks : {""s, extras}) {
        const Wave wave =
            AudioFile::FromBytes(MonoWav(encoding, is_extensible, chunks), "x").Read();
        EXPECT_EQ(wave.sample_rate, 8000);
        EXPECT_EQ(wave.samples.Values(), encoding.samples) << encoding.tag << " " << encoding.bits;
      }
    }
  }
}

TEST(AudioForms, SphereMayBeMuLawWithTwoSides) {
  std::string bytes =
      "NIST_1A\n   1024\nchannel_count -i 2\nsample_rate -i 8000\nsample_coding -s4 ulaw\n"
      "sample_n_bytes -i 1\nsample_count -i 2\nend_head\n";
  bytes.resize(1024, ' ');
  const Wave wave = AudioFile::FromBytes(bytes + "\xff\x80\xfe\0"s, "call").Read();
  EXPECT_EQ(wave.NumChannels(), 2);
  EXPECT_THAT(wave.samples.Values(),
              testing::ElementsAre(0, 8 / kInt16Scale, 32124 / kInt16Scale, -32124 / kInt16Scale));
}

TEST(AudioForms, AnyRateResamplesToTheSameTone) {
  const std::vector<float> expected = Tone(440, 3200).samples.Values();
  for (const int rate : {8000, 11025, 22050, 44100, 48000, 96000}) {
    const Wave wave = AudioFile::FromBytes(WavBytes(Tone(440, rate / 5, rate)), "tone").Read();
    const std::vector<float> actual = Resample(wave, 16000).samples.Values();
    ASSERT_EQ(actual.size(), expected.size());
    EXPECT_TRUE(AllNear({&actual[400], &actual[2800]}, {&expected[400], &expected[2800]}, 1e-3));
  }
}

TEST(AudioForms, AnMp3IsReadToItsEndWhateverItsFirstFrameSuggests) {
  const std::vector<float> speech = ReadWave(DataPath("fbank/slt-a.wav")).samples.Values();
  constexpr Index kCodecDelay = 1105;
  const auto expect_speech = [&](const std::string &bytes, Index at) {
    const AudioFile file = AudioFile::FromBytes(bytes, "mp3");
    EXPECT_EQ(file.Read().NumSamples(), file.NumSamples());
    // What precedes the speech leaks into its first frame.
    EXPECT_TRUE(AllNear(file.Read(at + 576, at + Size(speech)).samples.Values(),
                        {speech.begin() + 576, speech.end()}, 0.2));
  };
  expect_speech(ReadFile(DataPath("audio/variable.mp3")), 1600 + kCodecDelay);
  // The second file's 37 frames follow the first's, and its info frame, which is silent.
  const std::string one = ReadFile(DataPath("audio/speech.mp3"));
  expect_speech(one + one, 38 * 576 + kCodecDelay);
  EXPECT_FALSE(AudioFile::FromBytes(one, "whole").IsCutOff());
  EXPECT_TRUE(AudioFile::FromBytes(one.substr(0, one.size() / 2), "half").IsCutOff());
}

TEST(AudioForms, TagsAndPaddingInAnMp3LoseNoSamples) {
  using namespace std::string_literals;
  const std::string id3v2 = "ID3\3\0\0\0\0\x10\0"s + std::string(2048, '\xff');
  const std::string id3v1 = "TAG" + std::string(125, ' '), padding(5000, '\0');
  const auto samples = [](const std::vector<std::string> &parts) {
    std::string bytes;
    for (const std::string &part : parts) bytes += part;
    return AudioFile::FromBytes(bytes, "mp3").Read().samples.Values();
  };
  for (const std::string name : {"audio/speech.mp3", "audio/variable.mp3"}) {
    SCOPED_TRACE(name);
    const std::string mp3 = ReadFile(DataPath(name));
    const std::vector<float> once = samples({mp3}), twice = samples({mp3, mp3});
    EXPECT_EQ(samples({id3v2, mp3, id3v1}), once);
    EXPECT_EQ(samples({mp3, padding}), once);
    for (const std::string &gap : {id3v1 + id3v2, padding}) {
      const std::vector<float> joined = samples({mp3, gap, mp3});
      ASSERT_EQ(joined.size(), twice.size());
      // The decoder restarts after a gap, which changes only the frame at the join.
      EXPECT_TRUE(std::equal(twice.begin(), twice.begin() + Size(once), joined.begin()));
      EXPECT_TRUE(std::equal(twice.rbegin(), twice.rbegin() + Size(once), joined.rbegin()));
    }
  }
}

TEST(AudioForms, DamageThatLooksLikeAFrameOfAnotherFormatDoesNotEndAnMp3) {
  const std::string mp3 = ReadFile(DataPath("audio/variable.mp3"));
  const Wave twice = AudioFile::FromBytes(mp3 + mp3, "twice").Read();
  // 128 kbit/s of stereo at 44.1 kHz, which takes 417 bytes.
  const std::string stray = "\xff\xfb\x90\x00"s + std::string(413, '\0');
  const AudioFile file = AudioFile::FromBytes(mp3 + stray + mp3, "damaged");
  constexpr Index kFrame = 576, kTail = 8000;
  const std::vector<float> samples = file.Read().samples.Values();
  ASSERT_EQ(Size(samples), twice.NumSamples() + kFrame);
  const std::vector<float> tail(twice.samples.Values().end() - kTail, twice.samples.Values().end());
  EXPECT_TRUE(AllNear({samples.end() - kTail, samples.end()}, tail, 1e-4));
  EXPECT_TRUE(
      AllNear(file.Read(Size(samples) - kTail, Size(samples)).samples.Values(), tail, 1e-4));
}

TEST(AudioForms, OverwrittenFramesOfAnMp3KeepTheirTime) {
  const std::string mp3 = ReadFile(DataPath("audio/constant.mp3"));
  const std::vector<float> clean = AudioFile::FromBytes(mp3, "clean").Read().samples.Values();
  constexpr Index kTail = 16000;
  const std::vector<float> tail(clean.end() - kTail, clean.end());
  for (const char filler : {'\0', 'x'}) {
    const AudioFile file =
        AudioFile::FromBytes(std::string(mp3).replace(700, 900, 900, filler), "damaged");
    const std::vector<float> samples = file.Read().samples.Values();
    ASSERT_EQ(samples.size(), clean.size());
    EXPECT_TRUE(AllNear({samples.end() - kTail, samples.end()}, tail, 1e-4));
    EXPECT_TRUE(AllNear(file.Read(Size(clean) - kTail).samples.Values(), tail, 1e-4));
  }
}

TEST(AudioForms, DamageInAnMp3IsNamedButAJoinIsNot) {
  const Scratch scratch;
  const std::string mp3 = ReadFile(DataPath("audio/variable.mp3"));
  const auto log_of = [&](const std::string &bytes) {
    scratch.Write("a.mp3", bytes);
    return RunCommand("echo a '" + scratch.Path("a.mp3") + "' | wav-to-duration scp:- ark,t:-").err;
  };
  EXPECT_THAT(log_of(std::string(mp3).replace(3000, 900, 900, 'x')),
              testing::ContainsRegex("a.mp3 is damaged at 0\\.[0-9]+ s. It does not show"));
  EXPECT_THAT(log_of(mp3 + "TAG" + std::string(125, ' ') + mp3),
              testing::Not(testing::HasSubstr("damaged")));
}

TEST(AudioForms, BlocksMakeUpTheWhole) {
  const AudioFile file = AudioFile::FromBytes(WavBytes(Tone(440, 300000)), "long");
  std::vector<float> samples;
  file.ReadBlocks([&](const Wave &block) {
    samples.insert(samples.end(), block.samples.Values().begin(), block.samples.Values().end());
  });
  EXPECT_EQ(samples, file.Read().samples.Values());
  EXPECT_FALSE(file.IsCheapToSeek());
  EXPECT_TRUE(AudioFile::FromPath(DataPath("audio/speech.flac")).IsCheapToSeek());
  EXPECT_FALSE(AudioFile::FromPath(DataPath("audio/speech.opus")).IsCheapToSeek());
}

TEST(ChannelChoice, MixesPicksOrSeparates) {
  Wave stereo{8000, Matrix(2, 1, 0.25f)};
  stereo.samples(1, 0) = 0.75f;
  const auto chosen = [&](const std::string &channel) {
    std::vector<float> samples;
    for (const Wave &wave : ChannelChoice{channel}.Apply(stereo))
      samples.push_back(wave.samples(0, 0));
    return samples;
  };
  EXPECT_THAT(chosen(ChannelChoice().channel), testing::ElementsAre(0.5f));
  EXPECT_THAT(chosen("1"), testing::ElementsAre(0.75f));
  EXPECT_THAT(chosen("each"), testing::ElementsAre(0.25f, 0.75f));
  EXPECT_THAT(ErrorFrom([&] { chosen("2"); }), testing::HasSubstr("no channel 2"));
  EXPECT_THAT(ErrorFrom([&] { chosen("left"); }), testing::HasSubstr("mix, each or a number"));
}

}  // namespace
}  // namespace jebena
