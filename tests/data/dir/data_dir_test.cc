#include "data/dir/data_dir.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "support/run_tool.h"
#include "support/saved_text.h"
#include "support/scratch.h"
#include "support/waves.h"

namespace jebena {
namespace {

using testing::HasSubstr;

std::vector<std::string> Summaries(const DataDir &dir) {
  std::vector<std::string> lines;
  lines.reserve(dir.utterances.size());
  for (const Utterance &u : dir.utterances)
    lines.push_back(u.id + ";" + u.speaker + ";" + u.text + ";" + u.location);
  return lines;
}

TEST(DataDir, JoinsFilesInAnyOrderAndReportsStrays) {
  const Scratch scratch;
  scratch.Write("wav.scp", "b my b.wav\nunheard u.wav\na cat a.wav |\n");
  scratch.Write("text",
                "\xef\xbb\xbf"
                "a\tone   two\r\nunseen three\r\n\r\nb");
  scratch.Write("utt2spk", "a ann\n");
  testing::internal::CaptureStderr();
  const DataDir dir = DataDir::Read(scratch.Path(), Transcripts::kRequired);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::AllOf(HasSubstr("text: unheard"), HasSubstr("wav.scp: unseen"),
                             HasSubstr("own speakers: b")));
  EXPECT_THAT(Summaries(dir), testing::ElementsAre("b;b;;my b.wav", "a;ann;one two;cat a.wav |"));
  EXPECT_EQ(dir.num_skipped, 2);
  EXPECT_EQ(Size(DataDir::Read(scratch.Path(), Transcripts::kIgnored).utterances), 3);
}

TEST(DataDir, PrefersStoredFeaturesUnlessToldOtherwise) {
  const Scratch scratch;
  scratch.Write("wav.scp", "r r.wav\n");
  scratch.Write("segments", "a r 0.5 -1 B\nb lost 0 1\n");
  scratch.Write("feats.scp", "a feats.ark:2\n");
  scratch.Write("feats.conf", "--num-mel-bins=40\n");
  const DataDir stored = DataDir::Read(scratch.Path(), Transcripts::kIgnored);
  EXPECT_THAT(Summaries(stored), testing::ElementsAre("a;a;;feats.ark:2"));
  EXPECT_EQ(stored.feature_config.value_or(FeatureConfig()).Dim(), 40);
  EXPECT_EQ(stored.num_skipped, 1);
  const DataDir audio = DataDir::Read(scratch.Path(), Transcripts::kIgnored, {"audio"});
  ASSERT_THAT(Summaries(audio), testing::ElementsAre("a;a;;r.wav"));
  EXPECT_EQ(audio.utterances[0].segment.value_or(Segment()).channel, 1);
  EXPECT_EQ(audio.num_skipped, 1);
}

TEST(DataDir, IsTheSameHoweverItsFilesWereTypedAndSaved) {
  const std::map<std::string, std::vector<std::string>> files = {
      {"wav.scp", {"r~my ü.wav", "上~cat s.wav |"}},
      {"segments", {"a~r~0~1.5", "B~r~1.5~-1", "é~上~0.25~2~1"}},
      {"text", {"a~one~😀", "B", "é~下"}},
      {"spk2utt", {"ann~a~é", "bob~B"}}};
  const std::vector<std::string> spaces = {" ", "\t", "  ", "\u00a0", "\u3000 "};
  for (int seed = 0; seed < 40; ++seed) {
    const Scratch scratch;
    for (auto [name, lines] : files) {
      const RandomKey key = RandomKey(seed).With(name);
      std::rotate(lines.begin(), lines.begin() + key.Below(Size(lines), 0), lines.end());
      std::string text;
      for (const std::string &line : lines) {
        const std::string &space = spaces[key.With(line).Below(Size(spaces), 0)];
        text +=
            Join(Split(line, '~'), space) + (key.With(line).Below(2, 1) ? space + "\n\n" : "\n");
      }
      scratch.Rewrite(name, AsSavedByAnEditor(text, key.With("editor")));
    }
    const DataDir dir = DataDir::Read(scratch.Path(), Transcripts::kRequired);
    std::vector<std::string> summaries = Summaries(dir);
    for (Index u = 0; u < Size(summaries); ++u)
      summaries[u] += ";" + dir.utterances[u].segment.value_or(Segment()).ToText();
    EXPECT_THAT(summaries, testing::UnorderedElementsAre("a;ann;one 😀;my ü.wav;0 1.5",
                                                         "B;bob;;my ü.wav;1.5 -1",
                                                         "é;ann;下;cat s.wav |;0.25 2 1"))
        << seed;
  }
}

TEST(DataDir, TakesAChannelFromTheSegmentThenTheOptionThenTheSide) {
  const Scratch scratch;
  const std::string stereo = scratch.Write("2.wav", WavBytes({8000, Matrix(2, 8000)}));
  const std::string mono = scratch.Write("1.wav", WavBytes({8000, Matrix(1, 8000)}));
  scratch.Write("wav.scp", "call " + stereo + "\ncallee " + stereo + "\nmemo " + mono);
  scratch.Write("segments", "a call 0 1\nb call 0 1 1\nc callee 0 1\nd memo 0 1\n");
  scratch.Write("reco2file_and_channel", "callee sw01 B\n");
  scratch.Write("text", "a\nb\nc\nd\n");
  const auto channels = [&](const std::string &choice,
                            Transcripts transcripts = Transcripts::kIgnored) {
    std::vector<std::string> lines;
    for (const Utterance &u :
         DataDir::Read(scratch.Path(), transcripts, {"auto", {choice}}).utterances)
      lines.push_back(u.id + ":" + u.recording + ":" + u.side + ":" + NumberToText(u.channel));
    return Join(lines);
  };
  EXPECT_EQ(channels("mix"), "a:call::-1 b:call:B:1 c:sw01:B:1 d:memo::-1");
  scratch.Write("feats.scp", "a feats.ark:2\n");  // A choice of channel means audio.
  EXPECT_EQ(channels("0"), "a:call:A:0 b:call:B:1 c:sw01:A:0 d:memo:A:0");
  EXPECT_EQ(channels("each"),
            "a-0:call:A:0 a-1:call:B:1 b:call:B:1 c-0:sw01:A:0 c-1:sw01:B:1 d:memo::-1");
  EXPECT_THAT(ErrorFrom([&] { channels("each", Transcripts::kRequired); }),
              HasSubstr("fifth field"));
  EXPECT_THAT(ErrorFrom([&] { channels("left"); }), HasSubstr("--channel must be"));
  scratch.Write("segments", "a call 0 1\na-1 memo 0 1\n");
  EXPECT_THAT(ErrorFrom([&] { channels("each"); }), HasSubstr("two utterances called 'a-1'"));
}

TEST(DataDir, FaultsAreNamedByFileAndLine) {
  const auto error_with = [](const std::string &file, const std::string &contents) {
    const Scratch scratch;
    scratch.Write("wav.scp", "a a.wav\n");
    scratch.Write("text", "a one\n");
    scratch.Write(file, contents);
    return ErrorFrom([&] { DataDir::Read(scratch.Path(), Transcripts::kRequired); });
  };
  EXPECT_THAT(error_with("wav.scp", "a a.wav\nb b.wav\na c.wav\n"), HasSubstr("wav.scp:3"));
  EXPECT_THAT(error_with("wav.scp", "a,a.wav\n"), HasSubstr("wav.scp:1"));
  EXPECT_THAT(error_with("wav.scp", ""), HasSubstr("wav.scp lists no utterances"));
  EXPECT_THAT(error_with("text", "a one\na two\n"), HasSubstr("text:2"));
  EXPECT_THAT(error_with("text", "a.wav one\n"), HasSubstr("no utterance in common"));
  EXPECT_THAT(error_with("utt2spk", "a ann lee\n"), HasSubstr("utt2spk:1"));
  for (const char *line : {"a a 0", "a a 2 1", "a a 0,5 1,5", "a a -1 1", "a a 0 inf", "a a 0 1 x"})
    EXPECT_THAT(error_with("segments", line), HasSubstr("segments:1")) << line;
  EXPECT_THAT(ErrorFrom([] { DataDir::Read("no/such", Transcripts::kIgnored); }),
              HasSubstr("no/such does not exist"));
}

}  // namespace
}  // namespace jebena
