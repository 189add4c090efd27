#include "recognizer/jebena.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <future>

#include "base/files.h"
#include "support/paths.h"
#include "support/recordings.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {
namespace {

using testing::HasSubstr;

std::string OfflineModel() { return DataPath("digits/pauses-v1.safetensors"); }
std::string CausalModel() { return DataPath("digits/causal-v1.safetensors"); }

Passage TranscribeWave(const Recognizer &recognizer, const Wave &wave) {
  return recognizer.Transcribe(wave.samples.Data(), wave.NumSamples(), wave.sample_rate);
}

std::vector<Passage> StreamWave(const Recognizer &recognizer, const Wave &wave, Index block) {
  Stream stream = recognizer.OpenStream(wave.sample_rate);
  std::vector<Passage> passages;
  const auto append = [&](const std::vector<Passage> &more) {
    passages.insert(passages.end(), more.begin(), more.end());
  };
  for (Index t = 0; t < wave.NumSamples(); t += block)
    append(stream.Accept(wave.samples.Data() + t, std::min(block, wave.NumSamples() - t)));
  append(stream.Finish());
  return passages;
}

Passage Concatenated(const std::vector<Passage> &passages) {
  Passage whole;
  for (const Passage &passage : passages)
    whole.words.insert(whole.words.end(), passage.words.begin(), passage.words.end());
  return whole;
}

std::vector<std::tuple<std::string, double, double, float>> Details(const Passage &passage) {
  std::vector<std::tuple<std::string, double, double, float>> details;
  details.reserve(passage.words.size());
  for (const Word &word : passage.words)
    details.emplace_back(word.text, word.start, word.end, word.confidence);
  return details;
}

void ExpectWordsInTheirClips(const Passage &heard, const JoinedDigits &spoken) {
  ASSERT_EQ(heard.Text(), spoken.Text());
  auto word = heard.words.begin();
  double last_end = 0;
  for (const JoinedDigits::Clip &clip : spoken.clips) {
    for (Index i = 0; i < Size(clip.words); ++i, ++word) {
      EXPECT_GE(word->start, std::max(clip.start - 0.2, last_end - 1e-9));
      EXPECT_GT(word->end, word->start);
      EXPECT_LE(word->end, clip.end + 0.2);
      EXPECT_GT(word->confidence, 0);
      EXPECT_LE(word->confidence, 1);
      last_end = word->end;
    }
  }
}

TEST(Recognizer, TimesTheWordsOfALongRecording) {
  for (const char *search : {"--method=greedy", "--method=beam", "--head=ctc"}) {
    const Recognizer recognizer(OfflineModel(), {search, "--piece-seconds=3"});
    for (const double gap : {0.7, 6.0}) {
      const JoinedDigits spoken(6, gap);
      ExpectWordsInTheirClips(TranscribeWave(recognizer, spoken.wave), spoken);
    }
  }
}

TEST(Recognizer, AlignsATextWithItsClips) {
  const JoinedDigits spoken(4, 1.5);
  const AudioSource audio = AudioSource::Samples(spoken.wave.samples.Data(),
                                                 spoken.wave.NumSamples(), spoken.wave.sample_rate);
  for (const char *head : {"--head=auto", "--head=transducer"}) {
    const Recognizer recognizer(OfflineModel(), {head});
    const Passage aligned = recognizer.Align(audio, spoken.Text());
    EXPECT_NEAR(aligned.end, spoken.wave.Seconds(), 0.05);
    ExpectWordsInTheirClips(aligned, spoken);
    EXPECT_TRUE(recognizer.Align(audio, " \n").words.empty());
  }
}

TEST(Recognizer, AlignsMoreThanFiveMinutesButNoOtherText) {
  const JoinedDigits spoken(12, 30);
  const AudioSource audio = AudioSource::Samples(spoken.wave.samples.Data(),
                                                 spoken.wave.NumSamples(), spoken.wave.sample_rate);
  const Recognizer recognizer(OfflineModel());
  ExpectWordsInTheirClips(recognizer.Align(audio, spoken.Text()), spoken);
  EXPECT_THAT(ErrorFrom([&] { recognizer.Align(audio, "one two three zero"); }),
              HasSubstr("does not belong"));
}

TEST(Recognizer, RefusesWhatItCannotAlign) {
  const Recognizer recognizer(OfflineModel(), {"--channel=each"});
  const std::vector<float> zeros(Index{8000} * 2);
  const auto error = [&](Index count, int num_channels) {
    return ErrorFrom([&] {
      recognizer.Align(AudioSource::Samples(zeros.data(), count, 8000, num_channels), "nine");
    });
  };
  EXPECT_THAT(error(0, 1), HasSubstr("too short"));
  EXPECT_THAT(error(8000, 1), HasSubstr("silent"));
  EXPECT_THAT(error(8000, 2), HasSubstr("one signal"));
}

TEST(Recognizer, ThreadsShareOne) {
  const Recognizer recognizer(CausalModel());
  const JoinedDigits spoken(3, 0.3);
  const auto work = [&] {
    return std::pair(Details(TranscribeWave(recognizer, spoken.wave)),
                     Details(Concatenated(StreamWave(recognizer, spoken.wave, 3000))));
  };
  const auto alone = work();
  ASSERT_FALSE(alone.first.empty());
  std::vector<std::future<decltype(work())>> results(4);
  for (auto &result : results) result = std::async(std::launch::async, work);
  for (auto &result : results) EXPECT_EQ(result.get(), alone);
}

TEST(Recognizer, BadInputThrowsWithItsCause) {
  EXPECT_THAT(ErrorFrom([] { Recognizer(OfflineModel(), {"--beem-size=2"}); }),
              HasSubstr("--beem-size"));
  const Recognizer recognizer(OfflineModel());
  const std::vector<float> samples{0, std::nanf("")};
  EXPECT_THAT(ErrorFrom([&] { recognizer.TranscribeFile("gone.wav"); }), HasSubstr("gone.wav"));
  EXPECT_THAT(ErrorFrom([&] { recognizer.Transcribe(samples.data(), 2, 8000); }),
              HasSubstr("Sample 1 is nan"));
  EXPECT_THAT(ErrorFrom([&] { recognizer.Transcribe(samples.data(), 1, 16); }),
              HasSubstr("sample rate is 16 Hz"));
  EXPECT_EQ(recognizer.Transcribe(nullptr, 0, 16000).Text(), "");
}

TEST(Stream, GivesTheSameWordsHoweverItIsFed) {
  const JoinedDigits spoken(3, 1.5);
  for (const char *search : {"--method=greedy", "--method=beam", "--head=ctc"}) {
    const Recognizer recognizer(CausalModel(), {search});
    const std::vector<Passage> passages = StreamWave(recognizer, spoken.wave, 4001);
    ExpectWordsInTheirClips(Concatenated(passages), spoken);
    EXPECT_EQ(Size(passages), 3);
    for (const Index block : {1, 160, 1 << 20})
      EXPECT_EQ(Details(Concatenated(StreamWave(recognizer, spoken.wave, block))),
                Details(Concatenated(passages)));
  }
}

TEST(Stream, SettlesUnbrokenSpeechAsItGoesAndLosesNoWord) {
  const JoinedDigits spoken(24, 0);
  const std::vector<Passage> passages =
      StreamWave(Recognizer(CausalModel(), {"--method=beam"}), spoken.wave, 4001);
  EXPECT_EQ(Concatenated(passages).Text(), spoken.Text());
  for (const Passage &passage : passages) EXPECT_LT(passage.end - passage.start, 13);
}

TEST(Stream, GuessesEarlyAndFlushesTheLastWordAtTheEnd) {
  const JoinedDigits spoken(1, 0);
  const float *samples = spoken.wave.samples.Data();
  Index length = spoken.wave.NumSamples();
  while (std::abs(samples[length - 1]) < 0.01) --length;
  Stream stream = Recognizer(CausalModel()).OpenStream(spoken.wave.sample_rate);
  EXPECT_TRUE(stream.Accept(samples, length).empty());
  EXPECT_THAT(stream.Partial().Text(), testing::StartsWith(spoken.clips[0].words[0]));
  EXPECT_EQ(Concatenated(stream.Finish()).Text(), spoken.Text());
  EXPECT_THAT(ErrorFrom([&] { stream.Accept(samples, 1); }), HasSubstr("has finished"));
}

TEST(Stream, AModelThatIsNotCausalGivesEachPassageAtItsPause) {
  const JoinedDigits spoken(4, 2);
  const Recognizer recognizer(OfflineModel(), {"--piece-seconds=4"});
  const std::vector<Passage> passages = StreamWave(recognizer, spoken.wave, 4001);
  ExpectWordsInTheirClips(Concatenated(passages), spoken);
  EXPECT_EQ(Size(passages), 4);
  for (const Index block : {160, 1 << 20})
    EXPECT_EQ(Details(Concatenated(StreamWave(recognizer, spoken.wave, block))),
              Details(Concatenated(passages)));

  const auto sample_at = [&](double seconds) {
    return std::lround(seconds * spoken.wave.sample_rate);
  };
  const float *samples = spoken.wave.samples.Data();
  const Index near_end = sample_at(spoken.clips[0].end - 0.3);
  Stream stream = recognizer.OpenStream(spoken.wave.sample_rate);
  EXPECT_TRUE(stream.Accept(samples, near_end).empty());
  EXPECT_THAT(stream.Partial().Text(), testing::StartsWith(spoken.clips[0].words[0]));
  EXPECT_EQ(Size(stream.Accept(samples + near_end, sample_at(1.7))), 1);
  EXPECT_EQ(stream.Partial().Text(), "");
}

TEST(Stream, AModelThatIsNotCausalSettlesUnbrokenSpeechToo) {
  const JoinedDigits spoken(12, 0);
  const std::vector<Passage> passages =
      StreamWave(Recognizer(OfflineModel(), {"--piece-seconds=3"}), spoken.wave, 4001);
  EXPECT_EQ(Concatenated(passages).Text(), spoken.Text());
  for (const Passage &passage : passages) EXPECT_LT(passage.end - passage.start, 5);
}

TEST(Stream, SilenceAndNothingGiveNoPassages) {
  for (const std::string &model : {CausalModel(), OfflineModel()}) {
    const Recognizer recognizer(model);
    for (const Index length : {0, 1, 500, 16000 * 30})
      EXPECT_TRUE(StreamWave(recognizer, {16000, Matrix(1, length)}, 4001).empty()) << length;
  }
}

TEST(Library, AModelThatIsCutShortInUseGivesErrorsAndSparesOthers) {
  const Scratch scratch;
  const std::string path = scratch.Write("model", ReadFile(CausalModel()));
  const std::string audio = DataPath("digits/a.wav");
  const Recognizer doomed(path), other(CausalModel());
  Stream stream = doomed.OpenStream(8000);
  std::filesystem::resize_file(path, 10);
  const auto hear = [](const Origin &, const Passage &) { ADD_FAILURE(); };
  EXPECT_THAT(ErrorFrom([&] { doomed.TranscribeFile(audio); }), HasSubstr("model was changed"));
  EXPECT_THAT(ErrorFrom([&] { doomed.TranscribeFiles({audio}, {hear}); }),
              HasSubstr("was changed"));
  EXPECT_THAT(ErrorFrom([&] { stream.Finish(); }), HasSubstr("model was changed"));
  EXPECT_EQ(other.TranscribeFile(audio).Text(), "nine seven seven");
}

}  // namespace
}  // namespace jebena
