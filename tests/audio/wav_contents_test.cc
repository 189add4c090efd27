#include <gmock/gmock.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <future>

#include "audio/audio_stream.h"
#include "audio/wav_layout.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/waves.h"

namespace jebena {
namespace {

class WholeWav : public testing::Test {
 protected:
  static std::string Field(Index size) { return EncodeSize(size, /*is_big_endian=*/false); }
  static std::string Tagged(const std::string &name, const std::string &body) {
    return name + Field(Size(body)) + body + std::string(body.size() % 2, '\0');
  }
  static std::string WithSizes(std::string wav, Index riff_size, Index data_size) {
    return wav.replace(4, 4, Field(riff_size)).replace(40, 4, Field(data_size));
  }
  static std::vector<float> SamplesOf(const std::string &bytes) {
    return AudioFile::FromBytes(bytes, "wav").Read().samples.Values();
  }

  std::vector<float> Piped(const std::string &bytes) {
    const std::string fifo = scratch_.Path("fifo");
    mkfifo(fifo.c_str(), 0600);
    const auto writer = std::async(std::launch::async, [&] { std::ofstream(fifo) << bytes; });
    std::vector<float> samples;
    for (const WaveBlocks next = OpenAudioStream(fifo); const std::optional<Wave> block = next();)
      samples.insert(samples.end(), block->samples.Row(0), block->samples.Row(1));
    return samples;
  }

  // From a file and from a pipe.
  void ExpectSamples(const std::string &bytes, const std::vector<float> &expected) {
    const AudioFile file = AudioFile::FromPath(scratch_.Rewrite("a.wav", bytes));
    EXPECT_EQ(file.NumSamples(), Size(expected));
    EXPECT_TRUE(file.Read().samples.Values() == expected);
    const Index middle = Size(expected) / 2;
    EXPECT_EQ(file.Read(middle - 2, middle + 2).samples.Values(),
              std::vector(expected.begin() + middle - 2, expected.begin() + middle + 2));
    const std::vector<float> piped = Piped(bytes);
    EXPECT_EQ(piped.size(), expected.size());
    EXPECT_TRUE(piped == expected);
  }

  Scratch scratch_;
  std::string wav_ = WavBytes(Tone(441, 9000)),
              list_ = Tagged("LIST", "INFO" + Tagged("INAM", "x"));
  std::vector<float> samples_ = SamplesOf(wav_);
};

TEST_F(WholeWav, AStaleOrEmptyHeaderIsReadPast) {
  for (const std::string &tail : {std::string(), list_}) {
    for (const Index stated : {0, 2, 1001, 8000, 17900}) {
      SCOPED_TRACE(stated);
      ExpectSamples(WithSizes(wav_, 36 + stated, stated) + tail, samples_);
      ExpectSamples(WithSizes(wav_, Size(wav_ + tail) - 8, stated) + tail, samples_);
    }
  }
  ExpectSamples(WithSizes(wav_, 36 + 8000 + Size(list_), 8000).insert(44 + 8000, list_), samples_);
}

TEST_F(WholeWav, JoinedFilesAreReadWithoutTheirHeaders) {
  const std::string other = WavBytes(Tone(700, 9000)), streamed = WithSizes(wav_, 0xffffffff, 0);
  std::vector<float> both = samples_;
  for (const float sample : SamplesOf(other)) both.push_back(sample);
  for (const std::string &first : {wav_, wav_ + list_, streamed, streamed + list_,
                                   WithSizes(wav_, 136, 100), WavBytes(Tone(0, 0)) + wav_})
    ExpectSamples(first + other, both);
  const std::string mixed = wav_ + WavBytes(Tone(700, 100, 8000));
  EXPECT_THAT(ErrorFrom([&] { SamplesOf(mixed); }), testing::HasSubstr("differ in sample rate"));
  EXPECT_THAT(ErrorFrom([&] { Piped(mixed); }), testing::HasSubstr("differ in sample rate"));
}

TEST_F(WholeWav, TagsAndPaddingAreNoAudio) {
  const std::string picture(9001, 'p'), id3 = std::string("ID3\3\0\0\0\0\x46\x29", 10) + picture;
  for (const std::string &tail :
       {list_, Tagged("id3 ", id3) + list_, id3, "TAG" + std::string(125, ' '), list_.substr(0, 15),
        Tagged("abcd", std::string(99, 'x')), std::string(2000, '\0'), std::string("\r\n")}) {
    SCOPED_TRACE(tail.substr(0, 4));
    ExpectSamples(wav_ + tail, samples_);
  }
  const std::string own = Tagged("ResU", picture);
  ExpectSamples(WithSizes(wav_, Size(wav_ + own) - 8, 18000) + own, samples_);
}

TEST_F(WholeWav, SizesThatWrappedAtFourGigabytesAreReadPast) {
  constexpr Index kWrap = Index{1} << 32;
  const std::string path = scratch_.Write("huge.wav", wav_.substr(0, 44));
  std::filesystem::resize_file(path, 44 + kWrap);  // A hole, which takes no room.
  std::ofstream(path, std::ios::app) << wav_.substr(44) << list_;
  const AudioFile file = AudioFile::FromPath(path);
  EXPECT_EQ(file.NumSamples(), kWrap / 2 + 9000);
  EXPECT_TRUE(file.Read(kWrap / 2).samples.Values() == samples_);
}

TEST_F(WholeWav, Rf64IsReadPastItsSizesToo) {
  for (const Index stated : {0, 100, 18000}) {
    const std::string sizes = Field(72 + stated) + Field(0) + Field(stated) + std::string(16, '\0');
    ExpectSamples("RF64" + Field(0xffffffff) + "WAVE" + Tagged("ds64", sizes) +
                      WithSizes(wav_, 0, 0xffffffff).substr(12),
                  samples_);
  }
}

TEST_F(WholeWav, WithinAnArchiveItEndsWhereItSays) {
  const std::string path = scratch_.Write(
      "a.ark", "a " + WithSizes(wav_, Size(wav_) - 8, 8000) + "b " + wav_ + "c " + wav_);
  EXPECT_EQ(ReadWave(path + ":2").NumSamples(), 4000);
  EXPECT_EQ(ReadWave(path + ":" + std::to_string(Size(wav_) + 4)).NumSamples(), 9000);
}

}  // namespace
}  // namespace jebena
