#include "graph/make_graph.h"

#include "base/error.h"
#include "base/option_set.h"
#include "graph/fst_text.h"
#include "graph/sentences/jsgf.h"
#include "graph/sentences/phrase_list.h"
#include "graph/sentences/sentence_graph.h"
#include "lm/arpa.h"
#include "text/language.h"

namespace jebena {
namespace {

Grammar ReadGrammar(const GraphOptions &options) {
  const std::string name = options.lm + options.grammar + options.phrases + options.jsgf;
  if (name.empty() || (name != options.lm && name != options.grammar && name != options.phrases &&
                       name != options.jsgf))
    JEBENA_ERROR << "Give either --lm=ARPA, --phrases=FILE, --jsgf=FILE or --grammar=FST.";
  Input input(name);
  const bool is_binary = options.phrases.empty() && options.jsgf.empty() && IsFst(&input);
  if (!options.words.empty() && options.grammar.empty() && !is_binary)
    JEBENA_ERROR << "--words goes with --grammar, not with --lm, --phrases or --jsgf.";
  if (!options.phrases.empty()) return ReadPhraseList(&input);
  if (!options.jsgf.empty()) return ReadJsgf(&input);
  if (!options.lm.empty() && !is_binary) return Grammar::FromNgrams(ReadArpa(&input));
  std::optional<Symbols> words;
  if (!options.words.empty()) words = Symbols::Read(options.words);
  const Symbols *symbols = words ? &*words : nullptr;
  return is_binary ? Grammar::FromFst(ReadFst(&input), symbols, input.Name())
                   : ReadFstText(&input, symbols);
}

}  // namespace

void GraphOptions::Register(OptionSet *options) {
  options->Register("lm", &lm, "An ARPA language model over words, or over the model's pieces");
  options->Register("phrases", &phrases, "A list of all that may be said, a phrase on each line");
  options->Register("jsgf", &jsgf, "A grammar in JSGF");
  options->Register("grammar", &grammar, "An OpenFst file over words, binary or as text");
  options->Register("words", &words, "That FST's symbol table, if it holds none");
  options->Register("lexicon", &lexicon,
                    "A pronunciation dictionary; without one, the model's tokeniser spells words");
  options->Register("language", &language,
                    "Of a grammar's numbers, such as de; by default the JSGF header's, or en");
}

DecodingGraph MakeGraph(const GraphOptions &options, const Tokenizer &tokenizer) {
  const std::string language = LanguageOfCode(options.language);
  std::optional<Lexicon> lexicon;
  if (!options.lexicon.empty()) lexicon = Lexicon::Read(options.lexicon, tokenizer);
  Grammar grammar = ReadGrammar(options);
  if (!language.empty()) grammar.language = language;
  if (options.lm.empty() && !grammar.backs_off && !ArePieces(grammar.inputs) &&
      !ArePieces(grammar.outputs))
    return MakeSentenceGraph(grammar, tokenizer, lexicon ? &*lexicon : nullptr);
  return lexicon ? DecodingGraph::Build(grammar, *lexicon)
                 : DecodingGraph::ForDecoding(grammar, tokenizer);
}

}  // namespace jebena
