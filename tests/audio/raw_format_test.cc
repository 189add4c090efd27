#include "audio/raw_format.h"

#include <gmock/gmock.h>

#include "audio/audio_stream.h"
#include "base/file_kind.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/waves.h"

namespace jebena {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(RawFormat, TheExtensionGivesTheEncodingAndTheRate) {
  const Scratch scratch;
  const auto expect = [&](const std::string &name, const std::string &bytes, int rate, float last) {
    const Wave wave = ReadWave(scratch.Write(name, bytes));
    EXPECT_EQ(wave.sample_rate, rate) << name;
    EXPECT_EQ(wave.samples.Values().back() * kInt16Scale, last) << name;
    EXPECT_TRUE(HasAudioExtension(name));
  };
  // Mu-law silence begins as an MP3 frame does.
  for (const char *name : {"a.ul", "a.ULAW"})
    expect(name, "\xff\xfb" + std::string(999, '\xff') + "\x80", 8000, 32124);
  for (const char *name : {"a.al", "a.alaw"}) expect(name, "\xd5\x2a", 8000, -32256);
  expect("a.sln", "\1\2", 8000, 513);
  expect("a.sln16", "\1\2", 16000, 513);
  expect("header.ul", WavBytes({22050, Matrix(1, 1, 0.5f)}), 22050, 16384);
  EXPECT_THAT(ErrorFrom([&] { ReadWave(scratch.Write("a.raw", "\xff\xfb\x90\1")); }),
              HasSubstr("--raw-sample-rate"));
}

TEST(RawFormat, CodedSamplesAreTheSameFromAnyStart) {
  const Scratch scratch;
  std::string bytes;
  for (int i = 0; i < 330; ++i) bytes += static_cast<char>(i % 33 == 0 ? 0xd8 : i * 37);
  for (const auto &[name, length] : {std::pair("a.vox", 660), {"a.gsm", 1600}}) {
    const AudioFile file = AudioFile::FromPath(scratch.Write(name, bytes));
    const std::vector<float> whole = file.Read().samples.Values();
    ASSERT_EQ(Size(whole), length);
    EXPECT_EQ(file.Read(101, 400).samples.Values(), std::vector(&whole[101], &whole[400])) << name;
  }
}

TEST(RawFormat, OptionsGiveTheEncodingAndTheChannels) {
  const Scratch scratch;
  const auto read = [&](const std::string &name, const RawOptions &options) {
    options.Check();
    return OpenAudioStream(scratch.Write(name, "\xff\x80\xfe\xff"), options)().value();
  };
  const Wave call = read("call", {8000, "mu-law", 2});
  EXPECT_EQ(call.NumChannels(), 2);
  EXPECT_THAT(call.samples.Values(), ElementsAre(0, 8 / kInt16Scale, 32124 / kInt16Scale, 0));
  const Wave fast = read("fast.ul", {16000});
  EXPECT_EQ(fast.sample_rate, 16000);
  EXPECT_EQ(fast.NumSamples(), 4);
  EXPECT_THAT(ErrorFrom([&] { read("a", {0, "alaw"}); }), HasSubstr("need --raw-sample-rate"));
  EXPECT_THAT(ErrorFrom([&] { read("a", {8000, "mp3"}); }), HasSubstr("mulaw or alaw"));
}

}  // namespace
}  // namespace jebena
