#include "data/made_corpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "audio/resample.h"
#include "base/files.h"
#include "base/option_set.h"
#include "base/strings.h"
#include "data/augment/option_interval.h"
#include "data/augment/splicing.h"
#include "data/augment/synthetic_sound.h"
#include "data/dir/data_tables.h"
#include "data/recordings.h"
#include "io/table.h"

namespace jebena {
namespace {

class CorpusWriter {
 public:
  explicit CorpusWriter(const std::string &directory)
      : directory_(std::filesystem::absolute(directory).lexically_normal()) {
    std::error_code error;
    if (HasEntry(directory) && !std::filesystem::is_empty(directory, error))
      JEBENA_ERROR << directory << " is not empty. Remove it, or name another folder.";
    MakeDirectories(directory_ / "wav");
  }

  // Files go by number, since an id may hold a slash.
  void Add(const std::string &speaker, const std::string &text, const Wave &wave) {
    const std::string number = fmt::format("{:06}", ++count_), id = speaker + "-" + number;
    const std::string path = directory_ / "wav" / (number + ".wav");
    WriteObject(path, wave);
    tables_.Table("wav.scp").Add(id, path);
    tables_.Table("text").Add(id, text);
    tables_.Table("utt2spk").Add(id, speaker);
  }

  void Close() const {
    tables_.Write(directory_);
    JEBENA_LOG << "Utterances written to " << directory_.string() << ": " << count_ << ".";
  }

 private:
  std::filesystem::path directory_;
  DataTables tables_;
  Index count_ = 0;
};

// A speaker with too few utterances for a run shares them with the others of that kind.
std::map<std::string, std::vector<Index>> GroupBySpeaker(const UtteranceList &utterances,
                                                         Index run_length) {
  std::map<std::string, std::vector<Index>> own, groups;
  for (Index u = 0; u < Size(utterances); ++u) own[utterances[u].speaker].push_back(u);
  for (const auto &[speaker, numbers] : own) {
    std::vector<Index> &group = groups[Size(numbers) < run_length ? "mixed" : speaker];
    group.insert(group.end(), numbers.begin(), numbers.end());
  }
  return groups;
}

}  // namespace

void RunCorpusOptions::Register(OptionSet *options) {
  options->Register("run-length", &run_length, "Utterances in a run");
  options->Register("gap-seconds", &gap_seconds, "The shortest and the longest pause between them");
  options->Register("seed", &seed, "Decides their order and the pauses");
}

void WriteRunCorpus(const std::string &source, const RunCorpusOptions &options,
                    const std::string &directory) {
  CheckOptionRange("run-length", options.run_length, 1, 1000);
  CheckOptionInterval("gap-seconds", options.gap_seconds, 0, 60);
  const DataDir dir = DataDir::Read(source, Transcripts::kRequired, {/*features=*/"audio"});
  Recordings recordings(dir.audio_cache_bytes);
  CorpusWriter writer(directory);
  const auto key_of = [&](Index u) { return RandomKey(options.seed).With(dir.utterances.Id(u)); };
  for (auto &[speaker, group] : GroupBySpeaker(dir.utterances, options.run_length)) {
    std::sort(group.begin(), group.end(),
              [&](Index a, Index b) { return key_of(a).Bits(0) < key_of(b).Bits(0); });
    for (Index first = 0; first < Size(group); first += options.run_length) {
      Wave run = MixChannels(recordings.Read(dir.utterances[group[first]]));
      std::string text(dir.utterances.Text(group[first]));
      for (Index i = first + 1; i < std::min(first + options.run_length, Size(group)); ++i) {
        const Utterance next = dir.utterances[group[i]];
        AppendAfterGap(Resample(MixChannels(recordings.Read(next)), run.sample_rate),
                       DrawWithin(options.gap_seconds, key_of(group[i]).With("gap")), &run);
        text += " " + next.text;
      }
      writer.Add(speaker, Join(SplitWords(text)), run);
    }
  }
  writer.Close();
}

void NoiseCorpusOptions::Register(OptionSet *options) {
  options->Register("num-clips", &num_clips, "Clips to write");
  options->Register("seconds", &seconds, "The length of each");
  options->Register("sample-rate", &sample_rate, "In Hz");
  options->Register("seed", &seed, "Decides the sounds");
}

void WriteNoiseCorpus(const NoiseCorpusOptions &options, const std::string &directory) {
  CheckOptionRange("num-clips", options.num_clips, 1, 100000);
  CheckOptionRange("seconds", options.seconds, 0.1, 120);
  CheckOptionRange("sample-rate", options.sample_rate, 4000, 192000);
  CorpusWriter writer(directory);
  for (Index i = 0; i < options.num_clips; ++i)
    writer.Add("noise", "",
               SyntheticClip(std::llround(options.seconds * options.sample_rate),
                             options.sample_rate, RandomKey(options.seed).With("corpus").With(i)));
  writer.Close();
}

}  // namespace jebena
