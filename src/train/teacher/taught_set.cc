#include "train/teacher/taught_set.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/counted.h"
#include "base/duration_text.h"
#include "base/strings.h"
#include "data/dir/data_tables.h"
#include "data/settings/text_statistics.h"
#include "train/teacher/speed_copies.h"

namespace jebena {

Index CountAbsent(const std::string &text, const Lexicon &lexicon) {
  const std::vector<std::string> words = SplitWords(text);
  return std::count_if(words.begin(), words.end(),
                       [&](const std::string &word) { return lexicon.Find(word) == nullptr; });
}

bool TaughtSet::HasSureLabel(const Row &row) const {
  return takes_labels_ && !row.transcript && row.result && !row.result->words.empty() &&
         row.result->confidence >= options_.teacher.min_score;
}

TaughtSet::TaughtSet(const std::string &path, Role role, const TrainOptions &options)
    : role_(role),
      options_(options),
      dir_(DataDir::Read(path, Transcripts::kIgnored, options.data)),
      rows_(dir_.utterances.size()) {
  const KeyedFile text = HasEntry(path + "/text") ? ReadValidTable(path, "text") : KeyedFile();
  Index num_transcribed = 0;
  for (Index u = 0; u < Size(rows_); ++u) {
    if (const KeyedFile::Line *line = text.Find(dir_.utterances.Id(u))) {
      rows_[u].transcript = Join(SplitWords(line->Value()));
      ++num_transcribed;
    }
  }
  // Labels must not take the place of transcripts whose ids are only written differently.
  if (num_transcribed == 0 && !text.Lines().empty())
    JEBENA_ERROR << text.Path() << " has none of the utterances of " << path << ": their first ids "
                 << "are " << Quoted(text.Lines().front().Key()) << " and "
                 << Quoted(dir_.utterances.Id(0)) << ".";
  if (const Index num_unmatched = Size(text.Lines()) - num_transcribed; num_unmatched > 0)
    JEBENA_WARN << "Skipping " << Counted(num_unmatched, "line") << " of " << text.Path()
                << " with no audio. validate-data-dir lists them.";
  takes_labels_ = role == Role::kTrain ? num_transcribed < Size(rows_) : num_transcribed == 0;
}

void TaughtSet::Consult(const Teacher &teacher, TeacherCache *cache, ProcessGroup *group) {
  if (!takes_labels_ && !KeepsEncoded()) return;
  if (!HasEntry(dir_.path + "/wav.scp"))
    JEBENA_ERROR << dir_.path << " has no wav.scp, but the teacher needs the audio.";
  DataDirOptions as_audio = options_.data;
  as_audio.features = "audio";
  const DataDir audio =
      dir_.stored_features ? DataDir::Read(dir_.path, Transcripts::kIgnored, as_audio) : dir_;
  const FeatureSource source(audio, teacher.GetModel().features);
  const Durations durations(source, options_.durations);
  const std::vector<std::string> keys = cache->KeysOf(audio, Name(), group->IsRoot());
  std::unordered_map<std::string_view, Index> row_of;
  for (Index u = 0; u < Size(rows_); ++u) row_of.emplace(dir_.utterances.Id(u), u);

  const auto row_at = [&](Index u) {
    const auto found = row_of.find(audio.utterances.Id(u));
    return found != row_of.end() ? &rows_[found->second] : nullptr;
  };
  const auto seconds_of = [&](Index u) {
    return static_cast<double>(durations.num_frames[u]) / source.FramesPerSecond();
  };
  const std::vector<Index> originals =
      OriginalsOf(audio.utterances, durations, [&](Index u, Index v) {
        const Row *a = row_at(u), *b = row_at(v);
        return a != nullptr && b != nullptr && a->transcript && a->transcript == b->transcript;
      });

  std::vector<std::pair<Index, Row *>> wanted;  // With the places in `audio` of what is heard.
  std::vector<Index> missing;
  std::unordered_set<std::string_view> missing_keys;  // Two utterances may have the same audio.
  double missing_seconds = 0;
  cache->Reload();
  for (Index u = 0; u < Size(keys); ++u) {
    Row *row = row_at(u);
    if (row == nullptr || keys[u].empty()) continue;
    row->is_too_long = seconds_of(u) > options_.max_utterance_seconds;
    if (row->is_too_long || (row->transcript && !KeepsEncoded())) continue;
    const Index heard = keys[originals[u]].empty() ? u : originals[u];
    wanted.emplace_back(heard, row);
    const TeacherCache::Entry *entry = cache->Find(keys[heard]);
    if (entry != nullptr && !(KeepsEncoded() && entry->encoded.empty())) continue;
    if (!missing_keys.insert(keys[heard]).second) continue;
    missing.push_back(heard);
    missing_seconds += seconds_of(heard);
  }
  group->Barrier();  // No rank may add to the cache while another decides what it lacks.
  if (!missing.empty()) {
    JEBENA_LOG << "The teacher listens to " << Counted(Size(missing), "utterance") << " of "
               << dir_.path << ", " << DurationText(missing_seconds)
               << ". If it is stopped, the same command resumes.";
    teacher.Run(audio, keys, missing, KeepsEncoded(), *cache, group);
    cache->Reload();
  }
  for (const auto &[u, row] : wanted) {
    if (const TeacherCache::Entry *entry = cache->Find(keys[u])) row->result = *entry;
  }
  if (std::all_of(rows_.begin(), rows_.end(), [](const Row &row) { return row.is_too_long; }))
    JEBENA_ERROR << "The utterances of " << dir_.path << " are too long to train on. Cut them: "
                 << "asr-segment " << options_.teacher.model << " " << dir_.path << " NEW_DIR";
}

std::vector<std::string> TaughtSet::Transcripts() const {
  std::vector<std::string> transcripts;
  for (const Row &row : rows_) {
    if (row.transcript && !row.transcript->empty()) transcripts.push_back(*row.transcript);
  }
  return transcripts;
}

std::vector<std::string> TaughtSet::Labels() const {
  std::vector<std::string> labels;
  for (const Row &row : rows_) {
    if (HasSureLabel(row)) labels.push_back(row.result->words);
  }
  return labels;
}

TaughtSet::Labelled TaughtSet::Label(const TextNormalizer &style, const Tokenizer &tokenizer,
                                     const std::optional<Lexicon> &lexicon) const {
  const auto spells = [&](const std::string &text) {
    if (lexicon) return !text.empty() && CountAbsent(text, *lexicon) == 0;
    TokenCounts counts;
    counts.Add(text, tokenizer);
    return counts.all > 0 && counts.unknown == 0;
  };
  Labelled labelled{dir_};
  UtteranceColumns columns;
  std::map<std::string, std::vector<std::string>> left_out;  // Ids, by the reason.
  for (Index u = 0; u < Size(rows_); ++u) {
    const Row &row = rows_[u];
    Utterance utterance = dir_.utterances[u];
    utterance.text = HasSureLabel(row) ? style(row.result->words) : row.transcript.value_or("");
    const char *reason = row.transcript       ? nullptr
                         : !takes_labels_     ? "with no transcript"
                         : row.is_too_long    ? "too long to label, which asr-segment would cut"
                         : !row.result        ? "whose audio cannot be read"
                         : !HasSureLabel(row) ? "with no label of --teacher-min-score"
                         : !spells(utterance.text) ? "whose label the tokens cannot spell"
                                                   : nullptr;
    if (reason != nullptr) {
      left_out[reason].push_back(utterance.id);
      continue;
    }
    columns.Set(columns.count, utterance);
    labelled.encoded.push_back(row.result ? row.result->encoded : "");
    if (row.transcript) continue;
    labelled.labels += utterance.id + " " + utterance.text + "\n";
    ++labelled.num_labels;
  }
  for (const auto &[reason, ids] : left_out) {
    labelled.dir.num_skipped += Size(ids);
    JEBENA_WARN << "Skipping " << Counted(Size(ids), "utterance") << " of " << dir_.path << " "
                << reason << ", such as " << Quoted(ids.front()) << ".";
  }
  if (columns.count == 0)
    JEBENA_ERROR << "No utterance of " << dir_.path << " has a transcript or a usable label.";
  labelled.dir.utterances = UtteranceList(std::move(columns));
  return labelled;
}

}  // namespace jebena
