#include "graph/sentences/sentence_graph.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/strings.h"
#include "graph/sentences/marks.h"
#include "graph/sentences/numerals.h"
#include "text/prose.h"
#include "text/text_normalizer.h"

namespace jebena {
namespace {

// A model may write "1234" for four digits, but "25" is sooner twenty-five than two and five.
constexpr float kJoinedDigitsCost = 3;
// Words that may be one sentence or two are one.
constexpr float kSentenceEndCost = 0.2f;

std::set<std::string> FormsInAnyCase(const std::string &word, const Tokenizer &tokenizer) {
  if (IsMarker(word) || word == kEpsilonSymbol) return {word};
  const auto in_case = [&](const char *letter_case, std::string_view text) {
    return TextNormalizer{"nfc", letter_case, "remove", "keep",
                          tokenizer.IsTurkic() ? "tr" : ""}(text);
  };
  std::string parted = word;
  std::replace(parted.begin(), parted.end(), '-', ' ');
  std::set<std::string> forms{word};
  for (const std::string &text : {word, parted}) {
    const std::string lower = in_case("lower", text);
    if (lower.empty()) continue;
    const Index first = Utf8Length(lower);
    forms.insert({in_case("keep", text), lower, in_case("upper", text),
                  in_case("upper", lower.substr(0, first)) + lower.substr(first)});
  }
  return forms;
}

Lexicon LexiconInAnyCase(const std::vector<std::string> &words, const Tokenizer &tokenizer,
                         const Lexicon *dictionary, bool reads_characters) {
  std::vector<std::set<std::string>> forms;
  Vocabulary all_forms;
  for (const std::string &word : words)
    for (const std::string &form : forms.emplace_back(FormsInAnyCase(word, tokenizer)))
      all_forms.Add(form);
  const Lexicon exact = dictionary != nullptr ? *dictionary
                        : reads_characters ? Lexicon::FromCharacters(all_forms.Words(), tokenizer)
                                           : Lexicon::FromTokenizer(all_forms.Words(), tokenizer);
  Lexicon lexicon = exact;
  for (Index i = 0; i < Size(words); ++i) {
    // A dictionary may tell "US" from "us".
    if (dictionary != nullptr && exact.Find(words[i]) != nullptr) continue;
    for (const std::string &form : forms[i]) {
      const std::vector<Lexicon::Pronunciation> *spellings = exact.Find(form);
      for (Index j = 0; spellings != nullptr && j < Size(*spellings); ++j) {
        const std::vector<Id> &tokens = (*spellings)[j].tokens;
        lexicon.Add(words[i], (*spellings)[j]);
        if (IsAllDigits(form) && Size(tokens) == 2 && Size(form) == 1 &&
            tokenizer.Piece(tokens[0]) == Tokenizer::kWordMark)
          lexicon.Add(words[i], {{tokens[1]}, kJoinedDigitsCost});
      }
    }
  }
  return lexicon;
}

void CheckSentencesAreSpelled(const Grammar &grammar, const Lexicon &lexicon,
                              const NumberNames &names, bool has_dictionary) {
  const auto is_known = [&](const std::string &word) { return lexicon.Find(word) != nullptr; };
  const auto are_known = [&](const std::vector<std::string> &words) {
    return std::all_of(words.begin(), words.end(), is_known);
  };
  std::vector<std::string> absent;
  std::string first_place;
  for (Id label = kEpsilon + 1; label < Size(grammar.inputs); ++label) {
    const std::string &word = grammar.inputs[label];
    if (is_known(word) || IsMarker(word) || Lowercase(word) == Lexicon::kSilenceWord) continue;
    const std::vector<std::vector<std::string>> readings = NumeralInWords(word, names);
    if (std::any_of(readings.begin(), readings.end(), are_known)) continue;
    if (absent.empty() && !grammar.places.empty()) first_place = grammar.places[label];
    absent.push_back(word);
  }
  if (absent.empty()) return;
  const char *lack = has_dictionary ? "The dictionary lacks " : "The model's tokens cannot spell ";
  if (first_place.empty()) {
    JEBENA_WARN << lack << Size(absent) << " of the words of " << grammar.origin << ", such as "
                << ExampleWords(absent) << ". They are left out.";
    return;
  }
  JEBENA_ERROR << first_place << ": " << lack << Quoted(absent.front())
               << (Size(absent) > 1 ? ", and " + NumberToText(Size(absent) - 1) + " more" : "")
               << (has_dictionary ? "."
                                  : ". A model of whole words knows only those that it was trained "
                                    "on, and one of phones needs --lexicon.");
}

}  // namespace

// The states that come before a sentence's first word get copies, which cannot end it.
Grammar RepeatedSentences(const Grammar &grammar) {
  const Graph &graph = grammar.graph;
  Grammar result = grammar;
  if (graph.start == kNoId) return result;
  Vocabulary outputs;
  for (const std::string &output : grammar.outputs) outputs.Add(output);
  const Id end_label = outputs.Add(kSentenceEnd), unwritten_label = outputs.Add(kUnwrittenWord);
  const auto labelled = [&](Graph::Arc arc) {
    if (arc.input != kEpsilon && arc.output == kEpsilon) arc.output = unwritten_label;
    return arc;
  };
  GraphBuilder builder;
  for (Id state = 0; state < graph.NumStates(); ++state) builder.AddState();
  const Id start = builder.AddState(0);
  for (Id state = 0; state < graph.NumStates(); ++state) {
    for (const Graph::Arc &arc : graph.Arcs(state)) builder.AddArc(state, labelled(arc));
    if (const float cost = graph.final_costs[state]; cost < kInfiniteCost)
      builder.AddArc(state, {kEpsilon, end_label, cost + kSentenceEndCost, start});
  }
  std::vector<Id> copies(graph.NumStates(), kNoId), copied{graph.start};
  copies[graph.start] = start;
  for (Index i = 0; i < Size(copied); ++i) {
    for (Graph::Arc arc : graph.Arcs(copied[i])) {
      if (arc.input == kEpsilon && copies[arc.next] == kNoId) {
        copies[arc.next] = builder.AddState();
        copied.push_back(arc.next);
      }
      if (arc.input == kEpsilon) arc.next = copies[arc.next];
      builder.AddArc(copies[copied[i]], labelled(arc));
    }
  }
  result.graph = builder.Finish(start);
  result.outputs = outputs.Words();
  return result;
}

DecodingGraph MakeSentenceGraph(const Grammar &grammar, const Tokenizer &tokenizer,
                                const Lexicon *dictionary) {
  const NumberNames names(grammar.language.empty() ? "en" : grammar.language);
  const Grammar repeated = RepeatedSentences(WithBothKindsOfNumber(grammar, names));
  const bool reads_characters =
      dictionary == nullptr && AreMatchedByCharacter(grammar.inputs, tokenizer);
  const Lexicon lexicon =
      LexiconInAnyCase(repeated.inputs, tokenizer, dictionary, reads_characters);
  CheckSentencesAreSpelled(grammar, lexicon, names, dictionary != nullptr);
  return DecodingGraph::OfSentences(repeated, lexicon, reads_characters ? &tokenizer : nullptr);
}

}  // namespace jebena
