// Lists of phrases, JSGF and OpenFst's text form.
#include "base/error.h"
#include "fuzz/harness.h"
#include "graph/fst_text.h"
#include "graph/sentences/jsgf.h"
#include "graph/sentences/phrase_list.h"
#include "graph/sentences/sentence_graph.h"
#include "support/paths.h"

namespace jebena {

std::vector<std::string> Seeds() {
  return {"# Digits\none two {a}\nThree! # or\n7\n",
          "#JSGF V1.0 ISO8859-1 de;\ngrammar a.b; /* c */ // d\n"
          "public <s> = /2/ [one] (two {t\\}} | \"three 4\")+ <b.n> | /1f/ <NULL>* | /0/ <VOID>;\n"
          "<n> = five [<n>];\n",
          "0 1 one 1 0.5\n1 0 #0 {t}\n1 2 two <eps>\n2 1.5\n", "0 1 1\n1 1 2 0.5\n1\n"};
}

void Fuzz(const std::string &bytes) {
  static const Tokenizer tokenizer = Tokenizer::FromLangDir(DataPath("digits"));
  static const Symbols symbols = Symbols::FromList("words", {"<eps>", "one", "two"});
  const std::function<Grammar(Input *)> readers[] = {
      ReadPhraseList, ReadJsgf, [](Input *input) { return ReadFstText(input, nullptr); },
      [](Input *input) { return ReadFstText(input, &symbols); }};
  for (const auto &read : readers) {
    Accepts([&] {
      Input input = Input::FromBytes(bytes, "grammar");
      const Grammar grammar = read(&input);
      JEBENA_CHECK(EpsilonDepths(RepeatedSentences(grammar).graph).has_value());
      constexpr Index kMostArcsToSpell = 10000;  // More would only be slow.
      if (Size(grammar.graph.arcs) < kMostArcsToSpell)
        MakeSentenceGraph(grammar, tokenizer, nullptr);
    });
  }
}

}  // namespace jebena
