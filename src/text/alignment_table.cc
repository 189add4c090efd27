#include "text/alignment_table.h"

#include <algorithm>

#include "base/option_set.h"
#include "io/table.h"
#include "text/edit_distance.h"

namespace jebena {
namespace {

void CheckLacks(const Tokens &words, const std::string &symbol, const std::string &rspecifier) {
  if (std::find(words.begin(), words.end(), symbol) != words.end())
    JEBENA_ERROR << rspecifier << " has the word " << Quoted(symbol)
                 << ". Choose another --special-symbol.";
}

}  // namespace

void AlignTextOptions::Register(OptionSet *options) {
  options->Register("special-symbol", &gap, "The partner of an inserted or deleted word");
  options->Register("separator", &separator, "What stands between the pairs");
}

void AlignTables(const AlignTextOptions &options, const std::string &ref_rspecifier,
                 const std::string &hyp_rspecifier, const std::string &wspecifier) {
  const std::string &gap = options.gap, &separator = options.separator;
  if (SplitWords(gap).size() != 1 || SplitWords(separator).size() != 1)
    JEBENA_ERROR << "--special-symbol and --separator must each be one word.";

  const auto hypotheses = ReadTable<Tokens>(hyp_rspecifier);
  TableWriter<Tokens> output(wspecifier, FileKind::kAlignments);
  Index num_written = 0;
  for (const auto &[utterance, reference] : TableReader<Tokens>(ref_rspecifier)) {
    const auto found = hypotheses.find(utterance);
    if (found == hypotheses.end()) {
      JEBENA_WARN << "Skipping utterance " << utterance << ": " << hyp_rspecifier << " lacks it.";
      continue;
    }
    CheckLacks(reference, gap, ref_rspecifier);
    CheckLacks(found->second, gap, hyp_rspecifier);
    CheckAlignable(utterance, reference, found->second);
    Tokens line;
    for (const WordPair &pair : AlignWords(reference, found->second, Ties::kAsAlignText)) {
      if (!line.empty()) line.push_back(separator);
      line.push_back(pair.reference.empty() ? gap : pair.reference);
      line.push_back(pair.hypothesis.empty() ? gap : pair.hypothesis);
    }
    output.Write(utterance, line);
    ++num_written;
  }
  if (num_written == 0)
    JEBENA_ERROR << hyp_rspecifier << " has none of the utterances of " << ref_rspecifier << ".";
  output.Close();
}

}  // namespace jebena
