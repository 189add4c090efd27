#include "search/bias/hotword_list.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/line_reader.h"
#include "base/strings.h"
#include "search/transcript.h"
#include "text/match_key.h"

namespace jebena {
namespace {

// The phrase, and the text of its boost if it has one. A colon before a word or between digits is
// part of the phrase.
std::pair<std::string_view, std::optional<std::string_view>> SplitOffBoost(std::string_view line) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  for (const std::string_view separator : {":", "\uff1a", "\t"}) {
    const std::size_t at = line.rfind(separator);
    if (at == std::string_view::npos) continue;
    const std::string_view before = line.substr(0, at), after = line.substr(at + separator.size());
    const std::string_view boost = Trim(after);
    if (boost.empty()) continue;
    const bool is_numeric = boost.find_first_not_of("0123456789+-.,") == std::string_view::npos;
    const bool is_time =
        separator != "\t" && at > 0 && is_digit(before.back()) && is_digit(after[0]);
    const bool is_field =
        separator == ":" && at > 0 && IsSpace(before.back()) && !IsSpace(after[0]);
    if ((is_numeric && !is_time) || is_field) return {Trim(before), boost};
  }
  return {line, std::nullopt};
}

std::string KeyOfToken(Index token, const Tokenizer &tokenizer) {
  if (tokenizer.IsControl(token)) return "";
  if (const std::optional<char> byte = tokenizer.ByteOf(token)) return MatchKeyOfByte(*byte);
  return MatchKey((BeginsWord(token, tokenizer) ? " " : "") + tokenizer.Piece(token),
                  tokenizer.IsTurkic());
}

std::vector<std::string> KeysOfTokens(const Tokenizer &tokenizer) {
  std::vector<std::string> keys(tokenizer.VocabSize());
  for (Index token = 0; token < Size(keys); ++token) keys[token] = KeyOfToken(token, tokenizer);
  return keys;
}

std::vector<std::string> KeysOfOutputs(const DecodingGraph &graph, const Tokenizer &tokenizer) {
  std::vector<std::string> keys(graph.Outputs().size());
  for (Id label = 0; label < Size(keys); ++label) {
    const std::string &output = graph.Outputs()[label];
    if (!graph.WritesPieces()) {
      if (graph.BeginsWord(label)) keys[label] = MatchKey(" " + output + " ", tokenizer.IsTurkic());
    } else if (const Index token = tokenizer.PieceId(output); token >= 0) {
      keys[label] = KeyOfToken(token, tokenizer);
    }
  }
  return keys;
}

// A Turkish model may write "Intel" with either i, since the name may be foreign.
std::vector<std::string> Readings(const std::string &phrase, const Tokenizer &tokenizer) {
  const bool is_ambiguous =
      tokenizer.IsTurkic() && phrase.find('I') != std::string::npos &&
      std::all_of(phrase.begin(), phrase.end(), [](char byte) { return (byte & 0x80) == 0; });
  return is_ambiguous ? std::vector{phrase, Lowercase(phrase)} : std::vector{phrase};
}

// In the graph's outputs, or without one in the pieces.
std::shared_ptr<const KeySpeller> MakeSpeller(const Tokenizer *tokenizer,
                                              const DecodingGraph *graph) {
  return std::make_shared<const KeySpeller>(
      graph != nullptr ? KeysOfOutputs(*graph, *tokenizer) : KeysOfTokens(*tokenizer),
      tokenizer->IsTurkic());
}

}  // namespace

HotwordList::HotwordList(float default_boost, const Tokenizer &tokenizer,
                         const DecodingGraph *graph)
    : default_boost_(default_boost),
      tokenizer_(&tokenizer),
      graph_(graph),
      pieces_(std::async(std::launch::deferred, MakeSpeller, &tokenizer, nullptr)),
      units_(pieces_) {
  if (graph != nullptr) units_ = std::async(std::launch::deferred, MakeSpeller, &tokenizer, graph);
}

void HotwordList::Read(Input *input) {
  LineReader lines(input);
  const Index num_before = Size(entries_);
  for (std::string line; lines.Next(&line);) Add(line, lines.Where());
  input->Close();
  if (Size(entries_) == num_before) JEBENA_WARN << input->Name() << " lists no hotwords.";
}

void HotwordList::Add(std::string_view line, const std::string &where) {
  line = Trim(line);
  if (line.empty() || line[0] == '#') return;
  const auto [text, boost_text] = SplitOffBoost(line);
  const float boost = boost_text ? ParseNumber<float>(*boost_text).value_or(-1) : default_boost_;
  if (!(boost >= 0 && boost <= kLargestBoost))
    JEBENA_ERROR << where << ": The boost of " << Quoted(text) << " is "
                 << Quoted(boost_text.value_or("")) << ", but must be a number from 0 to "
                 << kLargestBoost << ", such as 2.5.";
  entries_.push_back({std::string(text), where, boost, boost_text.has_value()});
}

Hotwords HotwordList::Compile() {
  const KeySpeller &pieces = *pieces_.get(), &units = *units_.get();
  const char *lack = graph_ != nullptr && !graph_->WritesPieces()
                         ? "the graph has no word for "
                         : "the model's tokens cannot spell ";

  std::vector<Hotwords::Phrase> phrases;
  std::vector<std::string> problems;
  std::unordered_map<std::string, Index> places;
  for (Entry &entry : std::exchange(entries_, {})) {
    bool is_usable = false;
    std::string missing;
    for (const std::string &text : Readings(entry.text, *tokenizer_)) {
      KeySpeller::Spelling spelling = units.Spell(text);
      if (missing.empty()) missing = spelling.missing;
      if (spelling.num_units == 0) continue;
      is_usable = true;
      // A word of a graph counts for as many tokens as it would in beam search.
      const Index num_tokens =
          std::max(spelling.num_units, graph_ != nullptr ? pieces.Spell(text).num_units : 0);
      const auto [place, is_new] = places.try_emplace(spelling.key, Size(phrases));
      if (is_new) phrases.push_back({std::move(spelling.key), entry.boost, num_tokens});
      if (entry.has_own_boost) phrases[place->second].boost = entry.boost;
    }
    if (is_usable)
      entries_.push_back(std::move(entry));
    else
      problems.push_back(entry.where + ": The hotword " + Quoted(entry.text) + " is unusable: " +
                         (missing.empty() ? "it has no letters" : lack + Quoted(missing)) + ".");
  }
  if (phrases.empty() && !problems.empty())
    JEBENA_ERROR << problems.front() << (Size(problems) > 1 ? " So are all the others." : "");
  for (const std::string &problem : problems) JEBENA_WARN << problem;
  return {phrases, Hotwords::UnitKeys(units_.get(), &units.UnitKeys())};
}

}  // namespace jebena
