#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <set>

#include "base/files.h"
#include "base/random.h"
#include "base/run_tool.h"
#include "base/strings.h"
#include "model/model.h"
#include "search/beam/ctc_search.h"
#include "search/graph/graph_search.h"
#include "text/edit_distance.h"
#include "text/tokenizer_training.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Times graph search on a made-up language. "generate" writes DIR/text, and DIR/model with 500 pieces
and random weights. "search" decodes new sentences from made-up CTC scores, with DIR/graph.
Usage: bench-graph-search [options] generate|search <dir>
 e.g.: bench-graph-search generate big && ngram-train big/text big/lm.arpa &&
       make-graph --lm=big/lm.arpa big/model big/graph && bench-graph-search search big)";

constexpr Index kSentenceLength = 20, kFramesPerToken = 4, kFramesPerSecond = 25;

// Words of random syllables, the frequent ones shorter. They follow Zipf's law, and half of the
// time each is drawn from a ranking that the word before it sets.
class Language {
 public:
  explicit Language(Index num_words) {
    std::set<std::string> seen;
    for (Index attempt = 0; Size(words_) < num_words; ++attempt) {
      const RandomKey key = RandomKey(1).With(attempt);
      const auto pick = [&](std::string_view letters, Index i) {
        return letters[static_cast<Index>(std::pow(key.Uniform(i), 1.5) * Size(letters))];
      };
      std::string word;
      for (Index i = 0; i <= key.Below(1 + std::log10(attempt + 1) * 0.8, 99); ++i) {
        word += {pick("TNSRHDLCMFPGWYBVKXJQZ", 3 * i), pick("EAOIU", 3 * i + 1)};
        if (key.Below(3, 50 + i) == 0) word += pick("NSRTL", 3 * i + 2);
      }
      if (seen.insert(word).second) words_.push_back(word);
    }
  }

  const std::vector<std::string> &Words() const { return words_; }

  std::vector<std::string> Sentence(RandomKey key) const {
    const auto zipf = [&](float uniform) {
      return std::min(static_cast<Index>(std::pow(Size(words_), uniform)), Size(words_)) - 1;
    };
    std::vector<std::string> sentence;
    for (Index i = 0, word = 0; i < kSentenceLength; ++i) {
      const float draw = key.Uniform(2 * i);
      word = zipf(key.Below(2, 2 * i + 1) == 0 ? draw : RandomKey(word).Uniform(zipf(draw / 2)));
      sentence.push_back(words_[word]);
    }
    return sentence;
  }

 private:
  std::vector<std::string> words_;
};

void Generate(const Language &language, Index num_sentences, const std::string &dir) {
  MakeDirectories(dir);
  Output text(dir + "/text");
  std::vector<std::string> sample;
  for (Index s = 0; s < num_sentences; ++s) {
    const std::string sentence = Join(language.Sentence(RandomKey(2).With(s)));
    text.Write(NumberToText(s) + " " + sentence + "\n");
    if (s < 10000) sample.push_back(sentence);
  }
  for (const std::string &word : language.Words()) text.Write(word + " " + word + "\n");
  text.Close();

  const Tokenizer tokenizer = TrainTokenizer(sample, {});
  const FeatureConfig features = FeatureConfig::ForTraining();
  const NetworkConfig config{Architecture::OfSize("tiny"),
                             features.fbank.Dim(),
                             features.NumBlocks(),
                             tokenizer.VocabSize(),
                             true,
                             true};
  InputTransform transform;
  transform.options.norm_vars = false;
  Model{features, transform, Network(CpuDevice(), config, FreshNetworkParameters(1, 6)), tokenizer,
        ""}
      .Save(dir + "/model");
}

// Each token has one frame, with blanks between. Every logit is noisy, and the right one is raised.
Matrix MakeLogits(const std::vector<Index> &tokens, Index vocab_size, float margin, RandomKey key) {
  Matrix logits(Size(tokens) * kFramesPerToken, vocab_size);
  for (Index i = 0; i < logits.NumElements(); ++i) logits.Data()[i] = 3 * key.Normal(i);
  for (Index t = 0; t < logits.NumRows(); ++t)
    logits(t, t % kFramesPerToken == 0 ? tokens[t / kFramesPerToken] : Tokenizer::kBlank) += margin;
  return logits;
}

void TimeSearch(const Language &language, const GraphSearchOptions &options, float margin,
                const std::string &dir) {
  const Tokenizer tokenizer = Model::Load(dir + "/model", CpuDevice()).tokenizer;
  const DecodingGraph graph = DecodingGraph::Read(dir + "/graph", tokenizer);
  ErrorCounts greedy_errors, graph_errors;
  double audio_seconds = 0, cpu_seconds = 0;
  for (Index s = 0; s < 200; ++s) {
    const std::vector<std::string> words = language.Sentence(RandomKey(3).With(s));
    Matrix logits = MakeLogits(tokenizer.Encode(Join(words)), tokenizer.VocabSize(), margin,
                               RandomKey(4).With(s));
    audio_seconds += static_cast<double>(logits.NumRows()) / kFramesPerSecond;
    greedy_errors +=
        CountErrors(words, SplitWords(tokenizer.Decode(SearchCtcGreedily(logits).tokens)));
    const std::clock_t start = std::clock();
    CtcScores acoustics(std::move(logits));
    const std::vector<Transcript> best = SearchGraph(graph, options, &acoustics);
    cpu_seconds += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    graph_errors += CountErrors(words, best.at(0).WordTexts());
  }
  Output output("-");
  output.Write(fmt::format(
      "{:.0f} s in {:.2f} CPU s: {:.0f} times real time. WER {:.1f}%; greedy {:.1f}%.\n",
      audio_seconds, cpu_seconds, audio_seconds / cpu_seconds, graph_errors.WordErrorRate(),
      greedy_errors.WordErrorRate()));
  output.Close();
}

void Run(CommandLine &command_line) {
  Index num_words = 200000, num_sentences = 160000;
  float margin = 17;
  GraphSearchOptions options;
  command_line.Register("num-words", &num_words, "Of the language");
  command_line.Register("num-sentences", &num_sentences, "Of 20 words each, in the text");
  command_line.Register("margin", &margin, "Of the right token's logit, over noise of deviation 3");
  command_line.Register("lm-weight", &options.weights.lm_weight, "As for asr-decode");
  command_line.Register("nbest", &options.num_paths, "As for asr-decode");
  const auto [step, dir] = command_line.Parse<2>();
  if (step == "generate")
    Generate(Language(num_words), num_sentences, dir);
  else if (step == "search")
    TimeSearch(Language(num_words), options, margin, dir);
  else
    JEBENA_ERROR << "Expected generate or search, but got " << Quoted(step) << ".";
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
