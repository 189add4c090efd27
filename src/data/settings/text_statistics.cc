#include "data/settings/text_statistics.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/strings.h"
#include "io/text_lines.h"
#include "text/characters.h"

namespace jebena {

std::vector<std::string> ReadTranscripts(const std::string &path) {
  std::vector<std::string> transcripts;
  for (TextLine &line : ReadTextLines(path)) transcripts.push_back(std::move(line.value));
  if (std::all_of(transcripts.begin(), transcripts.end(),
                  [](const std::string &transcript) { return transcript.empty(); }))
    JEBENA_ERROR << "Every transcript in " << path << " is empty.";
  return transcripts;
}

TextStatistics TextStatistics::Of(const std::vector<std::string> &transcripts) {
  std::unordered_map<std::string, Index> counts;
  for (const std::string &transcript : transcripts) {
    for (const std::string &word : SplitWords(transcript)) ++counts[word];
  }
  TextStatistics statistics;
  std::unordered_set<std::string> alphabet;
  Index num_unspaced = 0;
  for (const auto &[word, count] : counts) {
    statistics.num_words += count;
    statistics.num_singletons += count == 1 ? 1 : 0;
    for (const std::string &character : SplitIntoCharacters({word})) {
      statistics.num_characters += count;
      num_unspaced += IsWrittenWithoutSpaces(character) ? count : 0;
      alphabet.insert(character);
    }
  }
  statistics.num_distinct_words = Size(counts);
  statistics.num_distinct_characters = Size(alphabet);
  statistics.is_unspaced = 2 * num_unspaced > statistics.num_characters;
  return statistics;
}

void TokenCounts::Add(const std::string &transcript, const Tokenizer &tokenizer) {
  const std::vector<Index> tokens = tokenizer.Encode(transcript);
  all += Size(tokens);
  unknown += std::count(tokens.begin(), tokens.end(), tokenizer.UnknownId());
}

}  // namespace jebena
