#include "data/settings/corpus_statistics.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/counted.h"
#include "base/duration_text.h"
#include "base/error.h"
#include "base/strings.h"
#include "data/check/check_contents.h"
#include "data/check/check_tables.h"

namespace jebena {

CorpusStatistics CorpusStatistics::Of(const std::string &directory) {
  constexpr double kMaxUtteranceSeconds = 120;  // The default of asr-train.
  const DataTables data = ReadValidTables(directory);
  const KeyedFile *durations = data.Find("utt2dur");
  if (durations == nullptr || durations->Lines().empty())
    JEBENA_ERROR << data.path << " has no utt2dur. import-data --check writes one.";
  std::vector<double> lengths;
  for (const KeyedFile::Line &line : durations->Lines())
    lengths.push_back(ParseNumber<double>(line.Value()).value_or(0));
  std::sort(lengths.begin(), lengths.end());

  CorpusStatistics statistics;
  statistics.median_seconds = lengths[(lengths.size() - 1) / 2];
  for (const double seconds : lengths) {
    statistics.seconds += seconds;
    statistics.seconds_too_long += seconds > kMaxUtteranceSeconds ? seconds : 0;
  }
  statistics.text = TextStatistics::Of(ReadTranscripts(data.path + "/text"));
  const FindingListener stop_at_error = [](const Finding &finding) {
    if (finding.fault.is_error) JEBENA_ERROR << finding.message;
  };
  CheckOptions check;
  check.max_chars_per_second = 0;  // Only the rates are wanted.
  statistics.recordings_by_rate = CheckContents(data, check, stop_at_error).recordings_by_rate;
  return statistics;
}

std::string CorpusStatistics::Describe() const {
  const std::string amount = text.is_unspaced ? Counted(text.num_characters, "character")
                                              : Counted(text.num_words, "word");
  return fmt::format(
      "The training set has {} of audio and {}, {} of them distinct. The median utterance lasts "
      "{}.",
      DurationText(seconds), amount,
      text.is_unspaced ? text.num_distinct_characters : text.num_distinct_words,
      DurationText(median_seconds));
}

}  // namespace jebena
