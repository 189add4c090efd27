#include "lm/ngram_training.h"

#include <unordered_set>

#include "base/line_reader.h"
#include "base/option_range.h"
#include "base/option_set.h"
#include "base/progress.h"
#include "base/strings.h"
#include "lm/pruning.h"
#include "text/scripts.h"
#include "text/tokenizer.h"

namespace jebena {
namespace {

struct Sentence {
  std::string where;
  std::vector<std::string> words;
};

// A dictionary also cuts a few words of a text that someone has divided, but not most of them.
bool IsUndivided(const std::vector<Sentence> &sentences) {
  Index num_words = 0, num_parts = 0;
  for (const Sentence &sentence : sentences) {
    for (const std::string &word : sentence.words) {
      if (StartsWith(word, Tokenizer::kWordMark)) return false;
      if (!HasUnspacedScript(word)) continue;
      ++num_words;
      num_parts += Size(SplitByDictionary({word}));
    }
  }
  return num_parts > 2 * num_words;
}

NgramCounts CountText(const std::string &text_name, const NgramOptions &options) {
  Input input(text_name);
  LineReader lines(&input);
  std::unordered_set<std::string> ids;
  const auto next_sentences = [&] {
    constexpr Index kBatchSize = 1000;
    std::vector<Sentence> sentences;
    for (std::string line; Size(sentences) < kBatchSize && lines.Next(&line);) {
      auto &[where, words] = sentences.emplace_back(Sentence{lines.Where(), SplitWords(line)});
      if (!options.ids) continue;
      if (!ids.insert(words.front()).second)
        JEBENA_ERROR << where << ": The id " << Quoted(words.front())
                     << " appears twice. If the lines have no ids, give --ids=false.";
      words.erase(words.begin());
    }
    return sentences;
  };

  std::vector<Sentence> sentences = next_sentences();
  const bool splits =
      options.split_words == "auto" ? IsUndivided(sentences) : options.split_words == "yes";
  if (splits)
    JEBENA_LOG << "Dividing " << input.Name() << " into words by ICU's dictionaries. "
               << "--split-words=no takes it as it is.";
  NgramCounts counts(input.Name(), options.order);
  Progress progress("Counting the sentences of " + input.Name());
  for (; !sentences.empty(); sentences = next_sentences()) {
    progress.Advance(Size(sentences));
    for (auto &[where, words] : sentences) {
      if (splits) words = SplitByDictionary(words);
      try {
        counts.AddSentence(words);
      } catch (const Error &error) {
        JEBENA_ERROR << where << ": " << error.what();
      }
    }
  }
  return counts;
}

}  // namespace

void NgramOptions::Register(OptionSet *options) {
  options->Register("order", &order, "Words in the longest n-grams");
  options->Register("prune", &prune,
                    "Drop each n-gram whose loss raises the perplexity by less than this fraction, "
                    "such as 1e-7");
  options->Register("prune-small", &prune_small, "The same for <small-arpa-out>");
  options->Register("ids", &ids, "Whether each line begins with an utterance's id");
  options->RegisterChoice("split-words", &split_words, {"auto", "yes", "no"},
                          "Divide Chinese, Japanese, Thai and other scripts without spaces into "
                          "words; auto does unless the text is divided already");
}

NgramModel TrainNgramModel(const std::string &text_name, const NgramOptions &options,
                           std::optional<NgramModel> *small) {
  CheckOptionRange("order", options.order, 1, NgramModel::kMaxOrder);
  CheckOptionRange("prune", options.prune, 0, 1);
  CheckOptionRange("prune-small", options.prune_small, 0, 1);
  NgramCounts counts = CountText(text_name, options);
  constexpr Index kManyWords = 1000000;
  const Index num_words = counts.Count(NgramModel::kEmptyHistory);
  if (num_words > kManyWords)
    JEBENA_LOG << "Counted " << num_words << " words and sentence ends. Estimating the model.";
  NgramModel model = EstimateKneserNey(&counts);
  if (num_words > kManyWords && (options.prune > 0 || small != nullptr))
    JEBENA_LOG << "Pruning its " << Size(model.Ngrams()) - 1 << " n-grams.";
  if (small != nullptr) *small = PruneByEntropy(model, counts, options.prune_small);
  if (options.prune > 0) model = PruneByEntropy(model, counts, options.prune);
  return model;
}

}  // namespace jebena
