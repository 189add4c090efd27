#include <gmock/gmock.h>

#include <cmath>

#include "base/strings.h"
#include "graph/fst_text.h"
#include "graph/sentences/jsgf.h"
#include "graph/sentences/numerals.h"
#include "graph/sentences/phrase_list.h"
#include "graph/sentences/sentence_graph.h"
#include "support/graphs.h"
#include "support/run_tool.h"
#include "support/saved_text.h"

namespace jebena {
namespace {

using testing::ContainsRegex;
using testing::UnorderedElementsAre;

Grammar OfPhrases(const std::string &text) {
  Input input = Input::FromBytes(text, "g");
  return ReadPhraseList(&input);
}
Grammar OfJsgf(const std::string &text) {
  Input input = Input::FromBytes(text, "g");
  return ReadJsgf(&input);
}
Grammar OfFstText(const std::string &text, const Symbols *symbols = nullptr) {
  Input input = Input::FromBytes(text, "g");
  return ReadFstText(&input, symbols);
}

// Each as "SPOKEN", then "=WRITTEN" if that differs, and "/COST" if there is one.
std::vector<std::string> SentencesUpTo(const Grammar &grammar, Index max_length = 6) {
  const auto text = [](const std::vector<Id> &labels, const std::vector<std::string> &symbols) {
    std::vector<std::string> words;
    words.reserve(labels.size());
    for (const Id label : labels) words.push_back(symbols[label]);
    return Join(words);
  };
  std::vector<std::string> sentences;
  for (const auto &[labels, cost] : LanguageOf(grammar.graph, max_length)) {
    const std::string in = text(labels.first, grammar.inputs),
                      out = text(labels.second, grammar.outputs);
    sentences.push_back(in + (in == out ? "" : "=" + out) +
                        (cost == 0 ? "" : "/" + NumberToText(std::round(cost * 10) / 10)));
  }
  return sentences;
}

TEST(PhraseList, HasASentenceOnEachLineHoweverItWasSaved) {
  const std::string text =
      "# Lights\nlight on {on}\n\n light\t- off # Or out\nlight\nlight\nC# é\n";
  for (int seed = 0; seed < 20; ++seed) {
    EXPECT_THAT(SentencesUpTo(OfPhrases(AsSavedByAnEditor(text, RandomKey(seed)))),
                UnorderedElementsAre("light on=light on {on}", "light off", "light", "C# é"));
  }
}

TEST(PhraseList, ErrorsNameTheLine) {
  for (const auto &[text, error] : {std::pair{"a\n\nb {x\n", "^g:3: The tag has no closing"},
                                    {"a\n{x}\n", "^g:2: .*no words"},
                                    {"a {x}\nb\na {y}\n", "^g:3: 'a' is also on line 1"},
                                    {"a\non | off\n", "^g:2: .*--jsgf"},
                                    {"#JSGF V1.0;\n", "^g:1: This is JSGF"},
                                    {"# None\n", "^g lists no phrases"}})
    EXPECT_THAT(ErrorFrom([text = text] { OfPhrases(text); }), ContainsRegex(error));
}

TEST(Jsgf, HasRulesAlternativesOptionsTagsCommentsAndQuotes) {
  EXPECT_THAT(SentencesUpTo(OfJsgf(R"(#JSGF V1.0 UTF-8 en;
    /** Lights;
        and more */ grammar com.home;
    public <go> = [please] (on {1} | off{a \} b}) <home.room>; // public <no> = no;
    <room> = "New York" | <NULL> | never <VOID>;
    <unused> = unused;
    public <stop> = stop;)")),
              UnorderedElementsAre("on=on {1}", "off=off {a } b}", "on New York=on {1} New York",
                                   "off New York=off {a } b} New York", "please on=please on {1}",
                                   "please off=please off {a } b}",
                                   "please on New York=please on {1} New York",
                                   "please off New York=please off {a } b} New York", "stop"));
}

TEST(Jsgf, WeightsAreRelativeToTheLargest) {
  EXPECT_THAT(SentencesUpTo(OfJsgf("public <a> = /10/ a | / 1f / b c | /0/ d | /1e1/ e;")),
              UnorderedElementsAre("a", "b c/2.3", "e"));
}

TEST(Jsgf, RepeatsAndRightRecursionLoop) {
  const auto up_to_three = [](const char *text) { return SentencesUpTo(OfJsgf(text), 3); };
  EXPECT_THAT(up_to_three("public <a> = a+ b | a c;"), UnorderedElementsAre("a b", "a a b", "a c"));
  EXPECT_THAT(up_to_three("public <a> = ([a] <NULL>*)* b;"),
              UnorderedElementsAre("b", "a b", "a a b"));
  EXPECT_THAT(up_to_three("public <a> = <n> x | y; <n> = a [<m>]; <m> = <n>;"),
              UnorderedElementsAre("a x", "a a x", "y"));
}

TEST(Jsgf, TheHeaderGivesTheEncodingAndTheLanguage) {
  const Grammar grammar = OfJsgf("#JSGF V1.0 ISO8859-1 de;\r\npublic <a> = f\xfcnf;");
  EXPECT_THAT(SentencesUpTo(grammar), UnorderedElementsAre("fünf"));
  EXPECT_EQ(grammar.language, "de");
}

TEST(Jsgf, ErrorsNameTheLine) {
  std::string doubling = "\npublic <r0> = <r1> <r1>;\n<r40> = <NULL>;";
  for (int i = 1; i < 40; ++i) {
    const std::string next = "<r" + NumberToText(i + 1) + ">";
    doubling += "<r" + NumberToText(i) + "> = " + next + next + ";";
  }
  const std::vector<std::pair<std::string, std::string>> cases{
      {"public <a> = a\n<b> = b;", "^g:2: Expected ';'.*lack its ';'"},
      {"public <a> = a;\n<c> = <b>;", "^g:2: There is no rule '<b>'"},
      {"public <a> = a;\n<a> = b;", "^g:2: .*defined already"},
      {"public <a> =\n<a> b | b;", "^g:2: .*within itself"},
      {"public <a> = (b\n[<a>])+;", "^g:2: .*within itself"},
      {"public <a> = /1/ a\n| b;", "^g:2: Either all"},
      {"\npublic <a> = /-1/ a;", "^g:2: Expected a weight"},
      {"\npublic <a> = a | ;", "^g:2: Expected a word"},
      {"\npublic <a> = (a];", "^g:2: Expected '\\)'"},
      {"\n/* a\n\n", "^g:2: The comment has no closing"},
      {"\npublic <a> = \"a;\n", "^g:2: The quotation has no closing"},
      {"\nimport <b.*>;", "^g:2: Imports"},
      {"#JSGF V1.0 Klingon;", "^g:1: The header names the encoding 'Klingon'"},
      {"<a> = a;", "no public rule"},
      {"public <a> = ([a] {t})*;", "tag '\\{t\\}' can repeat"},
      {"\npublic <a> = " + std::string(200, '('), "^g:2: .*100 deep"},
      {doubling, "^g:2: With '<r0>' written out.*2000000 parts"}};
  for (const auto &[text, error] : cases)
    EXPECT_THAT(ErrorFrom([&text = text] { OfJsgf(text); }), ContainsRegex(error));
}

TEST(FstText, TakesTransducersAcceptorsAndNumberedLabels) {
  EXPECT_THAT(SentencesUpTo(OfFstText("7 1 one 1\n7\t1 two <eps> 0.5\n1 2\n")),
              UnorderedElementsAre("one=1/2", "two=/2.5"));
  EXPECT_THAT(SentencesUpTo(OfFstText("0 1 yes\n0 1 no 1\n1\n")),
              UnorderedElementsAre("yes", "no/1"));
  EXPECT_THAT(SentencesUpTo(OfFstText("0 1 yes 0.5\n1\n")), UnorderedElementsAre("yes/0.5"));
  const Symbols symbols = Symbols::FromList("words", {"-", "yes", "1"});
  EXPECT_THAT(SentencesUpTo(OfFstText("0 1 1 2\n1 2 0 0\n2\n", &symbols)),
              UnorderedElementsAre("yes=1"));
  EXPECT_THAT(ErrorFrom([&] { OfFstText("0 1 yes -\n0 1 no no\n", &symbols); }),
              ContainsRegex("^g:2: 'no' is not in words"));
  EXPECT_THAT(ErrorFrom([] { OfFstText("0 1 a\n\nturn on\n"); }), ContainsRegex("^g:3: .*a state"));
  EXPECT_THAT(ErrorFrom([] { OfFstText("0 1 a a nan\n"); }), ContainsRegex("^g:1: .*a cost"));
}

TEST(Numerals, NumbersMayBeReadAsNumeralsOrInWords) {
  EXPECT_THAT(SentencesUpTo(WithBothKindsOfNumber(OfJsgf("public <a> = 21 | Twenty {t} [five];"),
                                                  NumberNames("en"))),
              UnorderedElementsAre("21", "twenty one=21", "two one=21", "Twenty=Twenty {t}",
                                   "20=Twenty {t}", "Twenty five=Twenty {t} five",
                                   "20 five=Twenty {t} five", "Twenty 5=Twenty {t} five",
                                   "20 5=Twenty {t} five", "25=Twenty {t} five"));
  EXPECT_THAT(NumberNames("de").Of(21), testing::Contains("einundzwanzig"));
}

TEST(SentenceGraph, RepeatsTheSentencesThatHaveAWord) {
  EXPECT_THAT(
      SentencesUpTo(RepeatedSentences(OfFstText("0 1 <eps> x\n1 2 a <eps>\n1\n2\n")), 2),
      UnorderedElementsAre("", "a=x <word> </s>/0.2", "a a=x <word> </s> x <word> </s>/0.4"));
}

TEST(SentenceGraph, AWordThatCannotBeSpelledIsAnErrorAtItsLine) {
  const auto error = [](const Grammar &grammar) {
    return ErrorFrom([&] { MakeSentenceGraph(grammar, DigitTokenizer(), nullptr); });
  };
  EXPECT_THAT(error(OfPhrases("ONE\nTwo!\n7\nten\n")), ContainsRegex("^g:4: .*spell 'ten'\\."));
  EXPECT_THAT(error(OfJsgf("public <a> = one\n| ten;")), ContainsRegex("^g:2: .*spell 'ten'"));
  EXPECT_THAT(error(OfFstText("0 1 one\n0 1 ten\n1\n")), ContainsRegex("^g:2: .*spell 'ten'"));
  EXPECT_THAT(error(OfJsgf("public <a> = <NULL>;")), ContainsRegex("accepts no sentence"));
}

}  // namespace
}  // namespace jebena
