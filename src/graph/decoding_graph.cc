#include "graph/decoding_graph.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "graph/openfst.h"
#include "graph/sentences/marks.h"
#include "graph/spelling.h"

namespace jebena {
namespace {

constexpr char kFileName[] = "/LG.fst";
// The name of the input symbol table is this and the format's version.
constexpr std::string_view kFormatPrefix = "jebena-graph-";
constexpr std::string_view kTokenFormat = "jebena-graph-1", kCharacterFormat = "jebena-graph-2",
                           kSentenceFormat = "jebena-graph-3";
// In the last, the output symbol table has this name if the graph reads characters.
constexpr std::string_view kWordsByCharacter = "words-by-character";

Symbols TokenSymbols(const Tokenizer &tokenizer, std::string_view format) {
  std::vector<std::string> symbols{std::string(kEpsilonSymbol)};
  for (Index token = 0; token < tokenizer.VocabSize(); ++token)
    symbols.push_back(tokenizer.Piece(token));
  return Symbols::FromList(std::string(format), symbols);
}

void CheckTokens(const Symbols &found, const Tokenizer &tokenizer, const std::string &origin) {
  if (found.name != kTokenFormat && found.name != kCharacterFormat && found.name != kSentenceFormat)
    JEBENA_ERROR << origin << " has the format " << Quoted(found.name)
                 << ", but this release reads " << Quoted(kTokenFormat) << " to "
                 << Quoted(kSentenceFormat) << ". Run make-graph again.";
  const Symbols wanted = TokenSymbols(tokenizer, found.name);
  if (found.by_label == wanted.by_label) return;
  const auto [a, b] = std::mismatch(found.by_label.begin(), found.by_label.end(),
                                    wanted.by_label.begin(), wanted.by_label.end());
  JEBENA_ERROR << origin << " was made for another model: it has "
               << (found.by_label.size() == wanted.by_label.size()
                       ? "the token " + Quoted(a->second) + " where this one has " +
                             Quoted(b->second)
                       : NumberToText(Size(found.by_label) - 1) + " tokens, and this one " +
                             NumberToText(tokenizer.VocabSize()))
               << ". Run make-graph with this model.";
}

// Silence gets an output, so that a search can tell where the next word begins.
Graph SpellWithSilence(const Graph &grammar, Spellings spellings, const Lexicon &lexicon,
                       std::vector<std::string> *outputs) {
  spellings.silence = lexicon.Silence();
  if (!spellings.silence.empty()) {
    const auto found = std::find(outputs->begin(), outputs->end(), Lexicon::kSilenceWord);
    spellings.silence_output = static_cast<Id>(found - outputs->begin());
    if (found == outputs->end()) outputs->emplace_back(Lexicon::kSilenceWord);
  }
  return SpellOut(grammar, spellings);
}

// Dead ends would crowd whole paths out of the search's beam.
Graph WithoutUnspelledWords(const Graph &grammar, const Spellings &spellings) {
  GraphBuilder builder;
  for (Id state = 0; state < grammar.NumStates(); ++state) {
    builder.AddState(grammar.final_costs[state]);
    for (const Graph::Arc &arc : grammar.Arcs(state)) {
      if (arc.cost < kInfiniteCost &&
          (arc.input == kEpsilon || spellings.words[arc.input] != nullptr))
        builder.AddArc(state, arc);
    }
  }
  return Trimmed(builder.Finish(grammar.start));
}

}  // namespace

DecodingGraph::DecodingGraph(Graph graph, std::vector<std::string> outputs,
                             const std::string &origin)
    : graph_(std::move(graph)), outputs_(std::move(outputs)), writes_pieces_(ArePieces(outputs_)) {
  if (graph_.start == kNoId)
    JEBENA_ERROR << origin << " accepts no sentence that the model can spell.";
  auto depths = EpsilonDepths(graph_);
  if (!depths) JEBENA_ERROR << origin << " has a cycle of arcs that read nothing.";
  epsilon_depths_ = std::move(*depths);
  for (Id label = 0; label < Size(outputs_); ++label) {
    if (outputs_[label] == Lexicon::kSilenceWord) silence_label_ = label;
    begins_word_.push_back(label != kEpsilon && label != silence_label_ &&
                           (!writes_pieces_ || StartsWith(outputs_[label], Tokenizer::kWordMark)));
  }
}

DecodingGraph DecodingGraph::Build(const Grammar &grammar, const Lexicon &lexicon) {
  lexicon.CheckCovers({grammar.inputs.begin() + 1, grammar.inputs.end()}, grammar.origin);
  return Spell(grammar, lexicon);
}

DecodingGraph DecodingGraph::Spell(const Grammar &grammar, const Lexicon &lexicon) {
  Spellings spellings{{nullptr}, {}};
  for (Id label = kEpsilon + 1; label < Size(grammar.inputs); ++label)
    spellings.words.push_back(lexicon.Find(grammar.inputs[label]));
  std::vector<std::string> outputs = grammar.outputs;
  Graph graph = SpellWithSilence(WithoutUnspelledWords(grammar.graph, spellings), spellings,
                                 lexicon, &outputs);
  return {std::move(graph), std::move(outputs), grammar.origin};
}

DecodingGraph DecodingGraph::Build(const Grammar &grammar, const Tokenizer &tokenizer) {
  return Build(grammar, Lexicon::FromTokenizer(grammar.inputs, tokenizer));
}

DecodingGraph DecodingGraph::ForDecoding(const Grammar &grammar, const Tokenizer &tokenizer) {
  if (!AreMatchedByCharacter(grammar.inputs, tokenizer)) return Build(grammar, tokenizer);
  DecodingGraph graph = Build(grammar, Lexicon::FromCharacters(grammar.inputs, tokenizer));
  graph.SetReadsCharacters(tokenizer);
  return graph;
}

DecodingGraph DecodingGraph::OfSentences(const Grammar &repeated, const Lexicon &lexicon,
                                         const Tokenizer *of_characters) {
  DecodingGraph graph = Spell(repeated, lexicon);
  graph.SetHasSentences();
  const auto ends_sentence = [&](const Graph::Arc &arc) {
    return graph.outputs_[arc.output] == kSentenceEnd;
  };
  if (std::none_of(graph.graph_.arcs.begin(), graph.graph_.arcs.end(), ends_sentence))
    JEBENA_ERROR << repeated.origin << " accepts no sentence that the model can spell.";
  if (of_characters != nullptr) graph.SetReadsCharacters(*of_characters);
  return graph;
}

void DecodingGraph::SetReadsCharacters(const Tokenizer &tokenizer) {
  characters_.emplace(tokenizer);
  FindStatesBetweenWords();
}

void DecodingGraph::SetHasSentences() {
  has_sentences_ = true;
  writes_pieces_ = false;
  for (Id label = kEpsilon + 1; label < Size(outputs_); ++label)
    begins_word_[label] = label != silence_label_ && !IsSentenceMark(outputs_[label]);
  FindStatesBetweenWords();
}

void DecodingGraph::FindStatesBetweenWords() {
  is_between_words_.resize(graph_.NumStates());
  is_between_words_[graph_.start] = true;
  for (const Graph::Arc &arc : graph_.arcs)
    if (arc.input == kEpsilon || arc.output != kEpsilon) is_between_words_[arc.next] = true;
}

DecodingGraph DecodingGraph::ForSentence(const std::vector<std::string> &words,
                                         const Lexicon &lexicon) {
  Grammar grammar = Grammar::FromSentence(words);
  Spellings spellings{{nullptr}, {}};
  for (const std::string &word : words) spellings.words.push_back(&lexicon.FindOrUnknown(word));
  Graph graph = SpellWithSilence(grammar.graph, spellings, lexicon, &grammar.outputs);
  return {std::move(graph), std::move(grammar.outputs), grammar.origin};
}

DecodingGraph DecodingGraph::Read(const std::string &dir, const Tokenizer &tokenizer) {
  if (!FileExists(dir + kFileName))
    JEBENA_ERROR << dir << " is not a folder that make-graph wrote: there is no " << dir
                 << kFileName << ".";
  Input input = Input::FromPath(dir + kFileName);
  return Read(&input, tokenizer);
}

DecodingGraph DecodingGraph::Read(Input *input, const Tokenizer &tokenizer) {
  FstFile file = ReadFst(input);
  const std::string &origin = input->Name();
  if (!file.input_symbols || !file.output_symbols ||
      !StartsWith(file.input_symbols->name, kFormatPrefix))
    JEBENA_ERROR << origin << " was not written by make-graph. If it is a grammar over words, give "
                 << "it to make-graph --grammar.";
  CheckTokens(*file.input_symbols, tokenizer, origin);
  std::vector<std::string> outputs;
  for (auto &[label, word] : file.output_symbols->by_label)
    if (label == Size(outputs)) outputs.push_back(std::move(word));
  for (const Graph::Arc &arc : file.graph.arcs) {
    if (arc.input == LabelOfToken(Tokenizer::kBlank) || arc.input > tokenizer.VocabSize() ||
        arc.output >= Size(outputs))
      JEBENA_ERROR << origin << " is damaged: an arc has the labels " << arc.input << " and "
                   << arc.output << ".";
  }
  DecodingGraph graph(std::move(file.graph), std::move(outputs), origin);
  if (file.input_symbols->name == kSentenceFormat) graph.SetHasSentences();
  if (file.input_symbols->name == kCharacterFormat ||
      file.output_symbols->name == kWordsByCharacter)
    graph.SetReadsCharacters(tokenizer);
  return graph;
}

void DecodingGraph::Write(const std::string &dir, const Tokenizer &tokenizer) const {
  MakeDirectories(dir);
  Output output = Output::ToPath(dir + kFileName, FileKind::kFst);
  const Symbols tokens = TokenSymbols(tokenizer, has_sentences_ ? kSentenceFormat
                                                 : characters_  ? kCharacterFormat
                                                                : kTokenFormat);
  const Symbols words = Symbols::FromList(
      std::string(has_sentences_ && characters_ ? kWordsByCharacter : "words"), outputs_);
  WriteFst(graph_, &tokens, &words, &output);
  output.Close();
}

}  // namespace jebena
