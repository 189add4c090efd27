#include "text/scoring.h"

#include <fmt/format.h>

#include <cstdio>

#include "base/option_set.h"
#include "io/table.h"
#include "text/bootstrap.h"
#include "text/characters.h"
#include "text/edit_distance.h"
#include "text/scripts.h"
#include "text/text_normalizer.h"

namespace jebena {
namespace {

using TokensById = std::map<std::string, Tokens>;

struct System {
  std::string rspecifier;
  TokensById hypotheses;
  Index num_absent = 0;
  std::vector<ErrorCounts> sentences{};
  ErrorCounts total{};
};

TokensById ReadTranscripts(const std::string &rspecifier, const ScoreOptions &options) {
  TextNormalizer normalizer = TextNormalizer::ForScoring();
  normalizer.language = options.language;
  normalizer.Check();
  TokensById transcripts = ReadTable<Tokens>(rspecifier);
  for (auto &[utterance, words] : transcripts) {
    if (options.normalize) words = SplitWords(normalizer(Join(words)));
    if (options.cer) words = SplitIntoCharacters(words);
    if (options.mer) words = SplitMixed(words);
  }
  return transcripts;
}

// Leaves the references that are to be scored, each with a hypothesis from every system.
void SettleAbsences(const ScoreOptions &options, TokensById *references,
                    std::vector<System> *systems) {
  std::vector<std::string> left_out;
  for (System &system : *systems) {
    for (const auto &[utterance, words] : *references) {
      if (!system.hypotheses.emplace(utterance, Tokens()).second) continue;
      if (options.mode == "strict")
        JEBENA_ERROR << system.rspecifier << " lacks utterance " << Quoted(utterance)
                     << ". Use --mode=present to leave it out, or --mode=all to score it as empty.";
      if (options.mode == "present") left_out.push_back(utterance);
      ++system.num_absent;
    }
  }
  for (const std::string &utterance : left_out) references->erase(utterance);
}

// As in "the (cat->hat) sat (down->) (->there)".
std::string AlignmentText(const Tokens &reference, const Tokens &hypothesis) {
  Tokens parts;
  for (const WordPair &pair : AlignWords(reference, hypothesis, Ties::kAsComputeWer)) {
    parts.push_back(pair.reference == pair.hypothesis
                        ? pair.reference
                        : "(" + pair.reference + "->" + pair.hypothesis + ")");
  }
  return Join(parts);
}

void WritePerUtterance(const std::string &name, const TokensById &references,
                       const std::vector<System> &systems) {
  std::string text = "utterance\tsystem\tlength\terrors\tins\tdel\tsub\talignment\n";
  Index sentence = 0;
  for (const auto &[utterance, reference] : references) {
    for (Index s = 0; s < Size(systems); ++s) {
      const ErrorCounts &counts = systems[s].sentences[sentence];
      text += utterance;
      for (const Index number : {s + 1, counts.reference_words, counts.Errors(), counts.insertions,
                                 counts.deletions, counts.substitutions})
        text += "\t" + NumberToText(number);
      text += "\t" + AlignmentText(reference, systems[s].hypotheses.at(utterance)) + "\n";
    }
    ++sentence;
  }
  Output output(name, FileKind::kErrorTable);
  output.Write(text);
  output.Close();
}

void PrintScores(const System &system, bool is_partial, const ScoreOptions &options) {
  const ErrorCounts &counts = system.total;
  fmt::print("%{} {:.2f} [ {} / {}, {} ins, {} del, {} sub ]{}\n", options.RateName(),
             counts.WordErrorRate(), counts.Errors(), counts.reference_words, counts.insertions,
             counts.deletions, counts.substitutions, is_partial ? " [PARTIAL]" : "");
  fmt::print("%SER {:.2f} [ {} / {} ]\n", counts.SentenceErrorRate(), counts.wrong_sentences,
             counts.sentences);
  fmt::print("Scored {} sentences, {} not present in hyp.\n", counts.sentences, system.num_absent);
  if (!options.bootstrap) return;
  const BootstrapResult result = BootstrapErrorRate(system.sentences);
  fmt::print("95% interval: {:.2f} to {:.2f}\n", result.low, result.high);
}

void PrintComparison(const System &first, const System &second) {
  const BootstrapResult result = BootstrapDifference(first.sentences, second.sentences);
  fmt::print("Second minus first: {:+.2f}, 95% interval {:+.2f} to {:+.2f}\n",
             second.total.WordErrorRate() - first.total.WordErrorRate(), result.low, result.high);
  fmt::print("The second is better in {:.1f}% of {} resamples.\n", 100 * result.share_negative,
             kNumResamples);
}

}  // namespace

void ScoreOptions::Register(OptionSet *options) {
  options->RegisterChoice("mode", &mode, {"strict", "present", "all"},
                          "Whether an utterance with no hypothesis is an error, is left out, "
                          "or is scored as empty");
  options->Register("cer", &cer, "Score characters, not words; spaces do not count");
  options->Register("mer", &mer,
                    "The mixed error rate: score Chinese and other scripts without spaces by the "
                    "character, and the rest by the word");
  options->Register("normalize", &normalize,
                    "Ignore case and punctuation on both sides, as after normalize-text");
  options->Register("language", &language,
                    "For --normalize: a code such as tr or el, for that language's rules of case "
                    "and of marks within words");
  options->Register("bootstrap", &bootstrap, "Also print a 95% interval of the rate");
  options->Register("per-utterance", &per_utterance,
                    "A file for a table of each utterance's errors and alignment");
  options->Register("text", &text, "Ignored; Kaldi's scripts pass it");
}

void ScoreTables(const ScoreOptions &options, const std::vector<std::string> &rspecifiers) {
  JEBENA_CHECK(Size(rspecifiers) == 2 || Size(rspecifiers) == 3);
  if (options.cer && options.mer) JEBENA_ERROR << "Give --cer or --mer, not both.";
  if (!options.language.empty() && !options.normalize)
    JEBENA_ERROR << "--language goes with --normalize, without which text is compared as it is.";
  TokensById references = ReadTranscripts(rspecifiers[0], options);
  if (references.empty()) JEBENA_ERROR << rspecifiers[0] << " has no utterances.";
  std::vector<System> systems;
  for (Index i = 1; i < Size(rspecifiers); ++i)
    systems.push_back({rspecifiers[i], ReadTranscripts(rspecifiers[i], options)});
  const Index num_references = Size(references);
  SettleAbsences(options, &references, &systems);
  if (references.empty())
    JEBENA_ERROR << rspecifiers[1]
                 << (systems.size() == 2 ? " and " + rspecifiers[2] + " share" : " has")
                 << " none of the utterances of " << rspecifiers[0] << ".";
  for (const System &system : systems) {
    for (const auto &[utterance, reference] : references)
      CheckAlignable(utterance, reference, system.hypotheses.at(utterance));
  }
  for (System &system : systems) {
    for (const auto &[utterance, reference] : references) {
      system.sentences.push_back(CountErrors(reference, system.hypotheses.at(utterance)));
      system.total += system.sentences.back();
    }
  }

  if (!options.per_utterance.empty()) WritePerUtterance(options.per_utterance, references, systems);
  for (const System &system : systems)
    PrintScores(system, system.num_absent > 0 || Size(references) < num_references, options);
  if (systems.size() == 2) PrintComparison(systems[0], systems[1]);
}

}  // namespace jebena
