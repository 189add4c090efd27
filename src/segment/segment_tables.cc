#include "segment/segment_tables.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/duration_text.h"
#include "base/files.h"
#include "base/strings.h"
#include "data/dir/rearrange.h"
#include "data/import/source_corpus.h"
#include "data/import/speakers.h"
#include "text/edit_distance.h"

namespace jebena {
namespace {

struct FlawName {
  const char *word, *description;
};

const FlawName &NameOf(Flaw flaw) {
  static constexpr std::array<FlawName, 8> kNames = {
      {{"", ""},
       {"unwritten", "speech that the transcript lacks"},
       {"differs", "the transcript and the speech differ"},
       {"numeral", "the model is unsure how a numeral was said"},
       {"doubtful", "the model is unsure of its words (--min-score)"},
       {"no-words", "it seems to be speech, but the model hears no words"},
       {"too-long", "no pause to cut at (--max-seconds)"},
       {"too-short", "too little between what is left out (--min-seconds)"}}};
  return kNames.at(static_cast<int>(flaw));
}

// On the recording's clock, in hundredths of a second, so that neighbours stay apart when written.
Segment SegmentOfCut(const Utterance &audio, const TimeSpan &time) {
  const Segment source = audio.segment.value_or(Segment());
  const auto rounded = [&](double seconds) {
    return std::round((source.start + seconds) * 100 + 1e-6) / 100;
  };
  return {rounded(time.start), rounded(time.end), source.channel};
}

}  // namespace

void SegmentTables::AddUtterance(const SourceRecording &recording, const Labelling &labelling,
                                 const Cut &cut) {
  const Utterance &audio = recording.audio;
  const Segment segment = SegmentOfCut(audio, cut.time);
  const std::string signal =
      audio.recording + (segment.channel < 0 ? "" : "-" + NumberToText(segment.channel));
  const std::string id =
      signal + fmt::format("-{:08.0f}-{:08.0f}", 1000 * segment.start, 1000 * segment.end);
  Passage passage;
  Index num_from_model = 0;
  for (Index i = cut.labels.begin; i < cut.labels.end; ++i) {
    passage.words.push_back(labelling.labels[i].word);
    num_from_model += labelling.labels[i].is_from_model ? 1 : 0;
  }
  num_written_kept_ += cut.labels.Length() - num_from_model;

  tables_.Table("segments").Add(id, audio.recording + " " + segment.ToText());
  tables_.Table("text").Add(id, options_.normalizer(passage.Text()));
  tables_.Table("utt2dur").Add(id, fmt::format("{:.2f}", segment.end - segment.start));
  tables_.Table("utt2score").Add(id, fmt::format("{:.3f}", ScoreOf(labelling, cut.labels)));
  if (num_from_model > 0 || !recording.labeller.empty()) {
    tables_.Table("utt2labeller").Add(id, num_from_model > 0 ? labeller_ : recording.labeller);
    model_labelled_seconds_ += cut.time.end - cut.time.start;
  }
  const Label &middle = labelling.labels[cut.labels.begin + cut.labels.Length() / 2];
  const std::string &speaker = recording.parts.at(middle.speaker).speaker;
  tables_.Table("utt2spk").Add(id, speaker.empty() ? id : speaker);
  if (speaker.empty()) stand_in_speakers_[id] = signal;
  for (const char *name : {"wav.scp", "reco2file_and_channel"}) {
    const auto value = source_.ValueOf(name, audio.recording);
    if (value && !tables_.ValueOf(name, audio.recording))
      tables_.Table(name).Add(audio.recording, *value);
  }
}

void SegmentTables::Add(const SourceRecording &recording, const Labelling &labelling,
                        const std::vector<Cut> &cuts) {
  total_seconds_ += labelling.outline.seconds;
  num_written_ += labelling.num_written;
  double start = 0;  // Of the run of cuts with one flaw.
  for (Index i = 0; i < Size(cuts); ++i) {
    const Cut &cut = cuts[i];
    seconds_[cut.flaw] += cut.time.end - cut.time.start;
    if (cut.flaw == Flaw::kNone) {
      AddUtterance(recording, labelling, cut);
      continue;
    }
    if (i == 0 || cuts[i - 1].flaw != cut.flaw) start = cut.time.start;
    if (i + 1 < Size(cuts) && cuts[i + 1].flaw == cut.flaw) continue;
    const Segment segment = SegmentOfCut(recording.audio, {start, cut.time.end});
    dropped_ += fmt::format("{} {:.2f} {:.2f} {}\n", recording.audio.recording, segment.start,
                            segment.end, NameOf(cut.flaw).word);
  }
}

std::string SegmentTables::Report() const {
  const auto share = [&](double seconds) { return 100 * seconds / std::max(total_seconds_, 1e-9); };
  const auto line = [&](double seconds, const std::string &what) {
    return fmt::format("{:>13} {:5.1f}%  {}\n", DurationText(seconds), share(seconds), what);
  };
  double kept = 0, rest = total_seconds_;
  std::string reasons;
  for (const auto &[flaw, seconds] : seconds_) {
    rest -= seconds;
    if (flaw == Flaw::kNone)
      kept = seconds;
    else
      reasons += line(seconds, NameOf(flaw).word + std::string(": ") + NameOf(flaw).description);
  }
  std::string report = fmt::format(
      "Kept {:.2f} of {:.2f} hours ({}, {:.1f}%), as {}.\n", kept / 3600, total_seconds_ / 3600,
      DurationText(kept), share(kept), IsEmpty() ? "no utterances" : DescribeSize(tables_));
  if (num_written_ > 0)
    report +=
        fmt::format("They have {} of the transcripts' {} words ({:.1f}%).\n", num_written_kept_,
                    num_written_, Percent(num_written_kept_, num_written_));
  if (model_labelled_seconds_ > 0)
    report += DurationText(model_labelled_seconds_) +
              " of that is model-labelled, wholly or in part; utt2labeller lists it.\n";
  return report + "Left out:\n" + reasons +
         line(std::max(rest, 0.0), "pauses, and sound that is not speech");
}

// Speakers are guessed only where each utterance is still its own.
void SegmentTables::NameSpeakers() {
  if (!options_.speaker_pattern.empty()) return MatchSpeakers(options_.speaker_pattern, &tables_);
  if (options_.guess_speakers) GuessSpeakers(&tables_);
  KeyedFile utt2spk("utt2spk");
  for (const KeyedFile::Line &line : tables_.Table("utt2spk").Lines()) {
    const auto stand_in = stand_in_speakers_.find(std::string(line.Value()));
    utt2spk.Add(line.Key(), stand_in == stand_in_speakers_.end() ? line.Value() : stand_in->second);
  }
  tables_.Table("utt2spk") = std::move(utt2spk);
}

void SegmentTables::Write(const std::string &directory) {
  WriteFile(directory + "/dropped", dropped_);
  if (IsEmpty()) return;
  NameSpeakers();
  tables_.settings[kNormalizationFile] =
      "# What asr-segment did to the transcripts. Its --config reads this file.\n" +
      options_.normalizer.ToConfigText();
  tables_.Write(directory);
}

}  // namespace jebena
