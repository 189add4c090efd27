#include "audio/audio_stream.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <fstream>
#include <future>

#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/waves.h"

namespace jebena {
namespace {

class AudioStream : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(mkfifo(fifo_.c_str(), 0600), 0); }

  static std::vector<float> Drain(const WaveBlocks &next) {
    std::vector<float> samples;
    while (const std::optional<Wave> block = next())
      samples.insert(samples.end(), block->samples.Row(0), block->samples.Row(1));
    return samples;
  }

  std::vector<float> Piped(const std::string &bytes, const RawOptions &raw = {}) {
    const auto writer = std::async(std::launch::async, [&] { std::ofstream(fifo_) << bytes; });
    return Drain(OpenAudioStream(fifo_, raw));
  }

  Scratch scratch_;
  std::string fifo_ = scratch_.Path("fifo");
  std::string wav_ = WavBytes(Tone(440, 150001));
  std::vector<float> samples_ = AudioFile::FromBytes(wav_, "tone").Read().samples.Values();
};

TEST_F(AudioStream, APipeGivesTheSamplesOfTheFile) {
  EXPECT_TRUE(Drain(OpenAudioStream(scratch_.Write("tone.wav", wav_))) == samples_);
  EXPECT_TRUE(Piped(wav_) == samples_);
  EXPECT_TRUE(Piped(wav_ + std::string("LIST\4\0\0\0INFO", 12)) == samples_);
  EXPECT_TRUE(Piped(wav_.substr(44), {16000}) == samples_);
  for (const char *length : {"\0\0\0\0", "\xff\xff\xff\xff", "\0\0\0\x80"})
    EXPECT_TRUE(Piped(std::string(wav_).replace(40, 4, length, 4)) == samples_);
}

TEST_F(AudioStream, APipeThatIsCutOffGivesItsWholeSamples) {
  samples_.resize(100);
  EXPECT_EQ(Piped(wav_.substr(0, 44 + 201)), samples_);
}

TEST_F(AudioStream, SamplesComeBeforeThePipeCloses) {
  std::promise<void> was_read;
  const auto writer = std::async(std::launch::async, [&] {
    std::ofstream pipe(fifo_);
    pipe << wav_.substr(0, 44 + 20) << std::flush;
    was_read.get_future().wait();
  });
  const WaveBlocks next = OpenAudioStream(fifo_);
  EXPECT_EQ(next().value().NumSamples(), 10);
  was_read.set_value();
}

TEST_F(AudioStream, WhatIsNoAudioOrIsNotRawIsRefused) {
  EXPECT_THAT(ErrorFrom([&] { Piped(""); }), testing::ContainsRegex("fifo.*empty"));
  EXPECT_THAT(ErrorFrom([&] { Piped("words"); }), testing::ContainsRegex("fifo.*format"));
  EXPECT_THAT(ErrorFrom([&] { Piped(wav_.substr(0, 99), {16000}); }),
              testing::HasSubstr("has a WAV header"));
}

}  // namespace
}  // namespace jebena
