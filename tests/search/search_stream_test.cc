#include "search/search_stream.h"

#include <gmock/gmock.h>
#include <malloc.h>

#include "base/option_set.h"
#include "base/strings.h"
#include "lm/arpa.h"
#include "lm/kneser_ney.h"
#include "search/beam/device_search.h"
#include "search/searcher.h"
#include "support/graphs.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace jebena {
namespace {

constexpr Index kEncoderDim = 12;

// Its heads are random, and are given random frames. The CTC head may pass for an MMI head.
Model RandomModel(Device &device, const Tokenizer &tokenizer, bool has_bigram = false) {
  NetworkConfig config = NetworkConfig::Parse(R"(
      --num-encoder-layers=1
      --downsampling-factor=1
      --encoder-dim=12
      --encoder-unmasked-dim=12
      --feedforward-dim=16
      --num-heads=2
      --cnn-module-kernel=3
      --decoder-dim=16
      --joiner-dim=16
      --use-ctc=true)",
                                              "the test");
  config.vocab_size = tokenizer.VocabSize();
  const ParameterSource peaked = [fresh = FreshParameters(1)](const ParameterRequest &request) {
    std::vector<float> values = fresh(request);
    if (StartsWith(request.name, "joiner.") || StartsWith(request.name, "ctc_output."))
      for (float &value : values) value *= 6;
    return values;
  };
  Model model{{}, {}, Network(device, config, peaked), tokenizer, ""};
  if (has_bigram)
    model.network.bigram = TokenBigram::Estimate({{5, 9, 5, 20}, {7}}, config.vocab_size);
  return model;
}

Tensor FramesOf(const Tensor &encoded, Index first, Index count) {
  const std::vector<float> values = encoded.ToHost();
  const auto begin = values.begin() + first * kEncoderDim;
  return Tensor::Activations(encoded.GetDevice(), {count, kEncoderDim},
                             {begin, begin + count * kEncoderDim},
                             Layout(encoded.GetDevice(), {count}));
}

void ExpectSameTranscript(const Transcript &actual, const Transcript &expected, Index offset = 0) {
  EXPECT_EQ(actual.hypothesis.tokens, expected.hypothesis.tokens);
  std::vector<Index> frames = expected.hypothesis.frames;
  for (Index &frame : frames) frame += offset;
  EXPECT_EQ(actual.hypothesis.frames, frames);
  EXPECT_TRUE(AllNear(actual.hypothesis.confidences, expected.hypothesis.confidences, 1e-4));
  EXPECT_THAT(actual.hypothesis.confidences,
              testing::AllOf(testing::SizeIs(frames.size()),
                             testing::Each(testing::AllOf(testing::Gt(0), testing::Le(1)))));
  ASSERT_EQ(actual.WordTexts(), expected.WordTexts());
  for (Index i = 0; i < Size(actual.words); ++i) {
    EXPECT_EQ(actual.words[i].first_token, expected.words[i].first_token);
    EXPECT_EQ(actual.words[i].end_token, expected.words[i].end_token);
  }
}

// Adds the next part of a stream.
void AppendPart(const Transcript &rest, Transcript *whole) {
  Hypothesis &hypothesis = whole->hypothesis;
  std::vector<Transcript::Word> &words = whole->words;
  const Index offset = Size(hypothesis.tokens);
  const Hypothesis &more = rest.hypothesis;
  for (Index i = 0; i < Size(more.tokens); ++i)
    hypothesis.Add(more.tokens[i], more.frames[i], more.confidences[i]);
  if (words.empty()) whole->continues_word = rest.continues_word;
  for (Index i = 0; i < Size(rest.words); ++i) {
    const Transcript::Word &word = rest.words[i];
    if (i == 0 && rest.continues_word && !words.empty()) {
      words.back().text += word.text;
      words.back().end_token = offset + word.end_token;
    } else {
      words.push_back({word.text, offset + word.first_token, offset + word.end_token});
    }
  }
}

// Gives the frames ten at a time, and takes the words that are `lag` frames old.
Transcript TakenInParts(const Searcher &searcher, const Tensor &encoded, Index lag,
                        Index *num_left) {
  const std::unique_ptr<SearchStream> stream = searcher.OpenStream();
  Transcript whole;
  for (Index first = 0; first < encoded.NumRows(); first += 10) {
    stream->Accept(FramesOf(encoded, first, 10));
    const Transcript before = stream->Best();
    Transcript taken = stream->TakeWordsBefore(stream->NumFrames() - lag);
    EXPECT_THAT(taken.hypothesis.frames, testing::Each(testing::Lt(stream->NumFrames() - lag)));
    AppendPart(taken, &whole);
    AppendPart(stream->Best(), &taken);
    EXPECT_EQ(taken.Text(), before.Text());
  }
  const Transcript rest = stream->Finish();
  *num_left = Size(rest.hypothesis.tokens);
  AppendPart(rest, &whole);
  return whole;
}

// Calls the body with a searcher of each kind.
void ForEachSearch(Device &device, Index beam_size,
                   const std::function<void(const Searcher &)> &body) {
  const Scratch scratch;
  NgramCounts counts("lm", 3);
  for (const char *text : {"THE HEN", "THEN THE HEN SAT", "A HEN SAT ON IT", "HE SAT", "I OR A"})
    counts.AddSentence(SplitWords(text));
  const std::string lm = scratch.Path("lm.arpa");
  Output output(lm);
  WriteArpa(EstimateKneserNey(&counts), &output);
  output.Close();

  const Model plain = RandomModel(device, PieceTokenizer());
  const Model mmi = RandomModel(device, PieceTokenizer(), true);
  const auto run = [&](const Model &model, const std::string &flags, bool has_hotwords) {
    SCOPED_TRACE(flags + (has_hotwords ? " with hotwords" : ""));
    SearchOptions options;
    OptionSet set;
    options.Register(&set);
    set.ReadConfigText(Join(SplitWords(flags), "\n"), "the test");
    options.beam_size = beam_size;
    options.max_active = 40;
    if (has_hotwords) options.hotword_phrases = {"a hen", "the", "he sat on it :1"};
    body(Searcher(model, options));
  };
  for (const std::string head : {"--head=ctc ", "--head=transducer "}) {
    run(plain, head, false);
    for (const bool has_hotwords : {false, true}) {
      run(plain, head + "--method=beam", has_hotwords);
      run(plain, head + "--lm=" + lm, has_hotwords);
      run(plain, head + "--method=graph --lm=" + lm, has_hotwords);
    }
    run(plain, head + "--lm=" + lm + " --rescore-lm=" + lm, true);
  }
  for (const bool has_hotwords : {false, true}) run(mmi, "--head=ctc", has_hotwords);
}

void ExpectTheBatchResult(Device &device, Index num_frames, const std::vector<Index> &part_sizes) {
  const Tensor encoded = RandomFrames(device, {num_frames}, {kEncoderDim}, 1);
  ForEachSearch(device, 4, [&](const Searcher &searcher) {
    const Transcript expected = searcher(encoded).at(0).at(0);
    EXPECT_FALSE(expected.words.empty());
    const std::unique_ptr<SearchStream> stream = searcher.OpenStream();
    EXPECT_TRUE(stream->TakeWordsBefore(100).words.empty());
    EXPECT_TRUE(stream->Finish().words.empty());
    for (const Index part_size : part_sizes) {
      const Index offset = stream->NumFrames();
      for (Index first = 0; first < num_frames; first += part_size) {
        stream->Accept(FramesOf(encoded, first, std::min(part_size, num_frames - first)));
        stream->Accept(FramesOf(encoded, 0, 0));
        stream->Best();
      }
      EXPECT_EQ(stream->NumFrames(), offset + num_frames);
      ExpectSameTranscript(stream->Finish(), expected, offset);
    }
  });
}

TEST(SearchStream, GivesTheBatchResultHoweverTheFramesAreDivided) {
  ExpectTheBatchResult(CpuDevice(), 80, {1, 7, 80});
}

void GivesTheBatchResultOn(Device &device) { ExpectTheBatchResult(device, 12, {5}); }
TEST_ON_GPUS_WITH(SearchStream, GivesTheBatchResult, GivesTheBatchResultOn, ElementType::kFloat32)

// In a wider beam, dropping old rivals makes room for new ones.
TEST(SearchStream, TakingOldWordsKeepsEveryContextAndSoChangesNothingInABeamOfOne) {
  const Tensor encoded = RandomFrames(CpuDevice(), {400}, {kEncoderDim}, 2);
  ForEachSearch(CpuDevice(), 1, [&](const Searcher &searcher) {
    const Transcript expected = searcher(encoded).at(0).at(0);
    Index num_left = 0;
    ExpectSameTranscript(TakenInParts(searcher, encoded, 100, &num_left), expected);
    EXPECT_LT(num_left, Size(expected.hypothesis.tokens) / 2);
  });
}

TEST(SearchStream, TakingWordsAtOnceLosesNoneOfTheBestPath) {
  const Tensor encoded = RandomFrames(CpuDevice(), {400}, {kEncoderDim}, 2);
  ForEachSearch(CpuDevice(), 4, [&](const Searcher &searcher) {
    Index num_left = 0;
    const Transcript hasty = TakenInParts(searcher, encoded, 0, &num_left);
    EXPECT_TRUE(std::is_sorted(hasty.hypothesis.frames.begin(), hasty.hypothesis.frames.end()));
    EXPECT_LT(num_left, Size(hasty.hypothesis.tokens) / 4);
  });
}

TEST(SearchStream, TakesPartsOfWordsThatNeverEnd) {
  const std::string chinese = "<blk> 0\n<sos/eos> 1\n<unk> 2\n\u4e00 3\n\u4e8c 4\n\u4e09 5\n";
  const std::string latin = "<blk> 0\n<sos/eos> 1\n<unk> 2\na 3\nb 4\nc 5\n";
  const Tensor encoded = RandomFrames(CpuDevice(), {1000}, {kEncoderDim}, 3);
  for (const auto &[tokens, most_left] : {std::pair(chinese, 3), std::pair(latin, 110)}) {
    Model model = RandomModel(CpuDevice(), Tokenizer::FromSerialized(tokens, "tokens"));
    for (const NamedTensor &parameter : model.network.store.parameters)
      if (parameter.name == "ctc_output.1.bias")
        parameter.tensor.Upload<float>({0, -99, -99, 0, 0, 0});
    const Searcher searcher(model, {SearchMethod::kGreedy, 4, Head::kCtc});
    const Transcript expected = searcher(encoded).at(0).at(0);
    ASSERT_EQ(Size(expected.words), 1);
    ASSERT_GT(Size(expected.hypothesis.tokens), 300);
    Index num_left = 0;
    ExpectSameTranscript(TakenInParts(searcher, encoded, 0, &num_left), expected);
    EXPECT_LE(num_left, most_left);
  }
}

TEST(SearchStream, MemoryStaysFlat) {
#ifndef __GLIBC__
  GTEST_SKIP() << "Only glibc tells how much of the heap is in use.";
#else
  const auto heap_bytes = [] {
    return static_cast<Index>(mallinfo2().uordblks + mallinfo2().hblkhd);
  };
  const Index num_parts = std::getenv("JEBENA_LARGE_TESTS") != nullptr ? 21600 : 120;  // A day.
  std::vector<Tensor> parts(37);
  for (int i = 0; i < Size(parts); ++i)
    parts[i] = RandomFrames(CpuDevice(), {100}, {kEncoderDim}, i);
  ForEachSearch(CpuDevice(), 4, [&](const Searcher &searcher) {
    const std::unique_ptr<SearchStream> stream = searcher.OpenStream();
    Index early_peak = 0, late_peak = 0;
    for (Index i = 0; i < num_parts; ++i) {
      stream->Accept(parts[i % Size(parts)]);
      stream->TakeWordsBefore(stream->NumFrames() - 25);
      Index &peak = i < 50 ? early_peak : late_peak;
      peak = std::max(peak, heap_bytes());
    }
    EXPECT_LT(late_peak - early_peak, 100000);
    EXPECT_LT(Size(stream->Best().hypothesis.tokens), 200);
  });
#endif
}

TEST(SearchStream, TakesTheWordsOfAScriptWithoutSpacesAsTheBatchWritesThem) {
  const Scratch scratch;
  scratch.Write("text", "一 三七\n一三 二 七 ab\n二二 三 一 ab 七一\n");
  ASSERT_EQ(RunCommand("ngram-train --ids=false text lm.arpa", scratch.Path()).status, 0);
  const Tokenizer tokenizer = Tokenizer::FromSerialized(
      "<blk> 0\n<sos/eos> 1\n<unk> 2\n▁ 3\n一 4\n二 5\n三 6\n七 7\n一三 8\n▁七二 9\na 10\nb 11\n",
      "tokens");
  const Model model = RandomModel(CpuDevice(), tokenizer);
  const Tensor encoded = RandomFrames(CpuDevice(), {400}, {kEncoderDim}, 2);
  for (const Head head : {Head::kCtc, Head::kTransducer}) {
    for (const SearchMethod method : {SearchMethod::kBeam, SearchMethod::kGraph}) {
      const Searcher searcher(model, {method, 1, head, scratch.Path("lm.arpa")});
      const Transcript expected = searcher(encoded).at(0).at(0);
      Index num_left = 0;
      ExpectSameTranscript(TakenInParts(searcher, encoded, 100, &num_left), expected);
      EXPECT_LT(num_left, Size(expected.hypothesis.tokens) / 2);
      const auto letters = [](const std::string &text) { return Join(SplitWords(text), ""); };
      EXPECT_EQ(letters(expected.Text()), letters(tokenizer.Decode(expected.hypothesis.tokens)));
    }
  }
}

// A model whose blank and <unk> have changed places shows what taking <unk> for blank should give.
TEST_ON_EACH_DEVICE(SecondBlank, IcefallsModelsTakeUnkForBlankAndOursWriteIt) {
  const Tokenizer tokenizer =
      Tokenizer::FromSerialized("<blk> 0\n<sos/eos> 1\n<unk> 2\n▁a 3\n▁b 4\n", "tokens");
  const auto model_with = [&](Index likely, Index impossible, const std::string &summary) {
    Model model = RandomModel(device, tokenizer);
    model.training_summary = summary;
    const LinearLayer &output = model.network.transducer->output;
    std::vector<float> weights = output.weight.ToHost(), biases(5, 0);
    const Index dim = output.weight.NumCols();
    std::copy_n(weights.begin() + dim, dim, weights.begin() + likely * dim);
    biases[1] = biases[impossible] = -1000;
    output.weight.Upload<float>(weights);
    output.bias.Upload<float>(biases);
    return model;
  };
  const Tensor encoded = RandomFrames(device, {40}, {kEncoderDim}, 1);
  const Model plain = model_with(0, 2, ""), ours = model_with(2, 0, "training steps: 9\n");
  for (const SearchMethod method : {SearchMethod::kGreedy, SearchMethod::kBeam}) {
    const Hypothesis expected = Searcher(plain, {method})(encoded).at(0).at(0).hypothesis;
    EXPECT_THAT(Size(expected.tokens), testing::AllOf(testing::Gt(2), testing::Lt(38)));
    EXPECT_THAT(Searcher(ours, {method})(encoded).at(0).at(0).Text(), testing::HasSubstr("<unk>"));
    for (const char *summary :
         {"imported from: 'pretrained.pt' of icefall, with --weights=model --avg=0\n",
          "downloaded from: Zengwei/icefall-asr-librispeech-zipformer at main, as float32\n"}) {
      const Model imported = model_with(2, 0, summary);
      const Searcher searcher(imported, {method});
      const std::unique_ptr<SearchStream> stream = searcher.OpenStream();
      stream->Accept(encoded);
      const Index beam_size = method == SearchMethod::kGreedy ? 1 : 4;
      for (const Hypothesis &found :
           {searcher(encoded).at(0).at(0).hypothesis, stream->Finish().hypothesis,
            SearchTransducerOnDevice(*imported.network.transducer, encoded, beam_size, 2).at(0)}) {
        EXPECT_EQ(found.tokens, expected.tokens);
        EXPECT_EQ(found.frames, expected.frames);
      }
    }
  }
}

}  // namespace
}  // namespace jebena
