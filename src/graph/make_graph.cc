#include "graph/make_graph.h"

#include "base/error.h"
#include "base/option_set.h"
#include "lm/arpa.h"

namespace jebena {
namespace {

Grammar ReadGrammar(const GraphOptions &options) {
  if (options.lm.empty() == options.grammar.empty())
    JEBENA_ERROR << "Give either --lm=ARPA or --grammar=FST.";
  Input input(options.lm + options.grammar);
  if (options.grammar.empty() && !IsFst(&input)) {
    if (!options.words.empty()) JEBENA_ERROR << "--words goes with --grammar, not with --lm.";
    return Grammar::FromNgrams(ReadArpa(&input));
  }
  std::optional<Symbols> words;
  if (!options.words.empty()) words = Symbols::Read(options.words);
  return Grammar::FromFst(ReadFst(&input), words ? &*words : nullptr, input.Name());
}

}  // namespace

void GraphOptions::Register(OptionSet *options) {
  options->Register("lm", &lm, "An ARPA language model over words, or over the model's pieces");
  options->Register("grammar", &grammar, "An OpenFst file over words, in place of --lm");
  options->Register("words", &words, "The grammar's symbol table, if it holds none");
  options->Register("lexicon", &lexicon,
                    "A pronunciation dictionary; without one, the model's tokeniser spells words");
}

DecodingGraph MakeGraph(const GraphOptions &options, const Tokenizer &tokenizer) {
  if (options.lexicon.empty()) return DecodingGraph::ForDecoding(ReadGrammar(options), tokenizer);
  const Lexicon lexicon = Lexicon::Read(options.lexicon, tokenizer);
  return DecodingGraph::Build(ReadGrammar(options), lexicon);
}

}  // namespace jebena
