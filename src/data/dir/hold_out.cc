#include "data/dir/hold_out.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/counted.h"
#include "base/error.h"
#include "base/option_set.h"
#include "base/random.h"
#include "base/strings.h"
#include "data/check/check_tables.h"
#include "data/dir/data_dir.h"
#include "data/dir/rearrange.h"
#include "data/dir/split_history.h"

namespace jebena {
namespace {

enum class Part { kTrain, kDev, kTest, kNone };

const char *NameOf(Part part) { return part == Part::kDev ? "dev" : "test"; }

struct Stretches {
  explicit Stretches(const std::string &directory)
      : utterances(DataDir::Read(directory, Transcripts::kIgnored, {"audio"}).utterances),
        all(StretchesOf(utterances)) {}

  UtteranceList utterances;
  std::vector<Stretch> all;
};

// The names of an utterance and its speaker go into the history too, as stretches with no sound.
// They are all that shows a corpus to be the same once it has been both moved and resampled.
Stretch StretchOfName(Subject subject, std::string_view name) {
  return {
      RandomKey().With(subject == Subject::kSpeaker ? "speaker" : "id").With(name).Bits(0), 0, {}};
}

void AddToTraining(const Stretches &set, Index u, SplitHistory *history) {
  const Utterance utterance = set.utterances[u];
  history->train.Add(set.all[u]);
  history->train.Add(StretchOfName(Subject::kUtterance, utterance.id));
  if (utterance.speaker != utterance.id)
    history->train.Add(StretchOfName(Subject::kSpeaker, utterance.speaker));
}

// For a set that the user has chosen. Until a model has been trained, they may change their mind.
void CheckIsUnseen(const std::vector<std::pair<std::string_view, Stretch>> &utterances,
                   const char *part, const HistoryOptions &options, SplitHistory *history) {
  StretchSet leaked;
  std::vector<std::string_view> ids;
  for (const auto &[id, stretch] : utterances) {
    if (!history->WouldLeak(stretch)) continue;
    leaked.Add(stretch);
    ids.push_back(id);
  }
  if (ids.empty()) return;
  const std::string what = std::string("The ") + part + " set has " +
                           Counted(Size(ids), "utterance") + ", such as " + Quoted(ids[0]) +
                           ", whose audio ";
  if (options.has_trained)
    JEBENA_ERROR << what << "has been trained on here, so its score would mislead. Hold out other "
                 << "audio, or start afresh in another work folder.";
  JEBENA_WARN << what << "was in the training set before. No model has been trained on it yet.";
  StretchSet rest;
  for (const Stretch &stretch : history->train.All()) {
    if (!leaked.Overlaps(stretch)) rest.Add(stretch);
  }
  history->train = std::move(rest);
}

void CheckIsUnseen(const Stretches &set, const char *part, const HistoryOptions &options,
                   SplitHistory *history) {
  std::vector<std::pair<std::string_view, Stretch>> utterances;
  for (Index u = 0; u < Size(set.all); ++u)
    utterances.emplace_back(set.utterances.Id(u), set.all[u]);
  CheckIsUnseen(utterances, part, options, history);
}

// Looks random, but depends on the name alone. Squaring scatters names that differ only in their
// last digit.
Index RankOf(std::string_view name) {
  Index hash = 0;
  for (const char byte : name) {
    hash += byte & 0xff;
    hash = (hash * hash + 40503 * hash + 12345) % 67108859;
  }
  return hash;
}

// Gives each utterance of a directory its part.
class Splitter {
 public:
  Splitter(const DataTables &data, const HoldOutOptions &options)
      : data_(data),
        options_(options),
        corpus_(data.path),
        parts_(corpus_.all.size(), Part::kTrain),
        history_(SplitHistory::Read(options.history.path)) {
    // Copies cannot be kept together if too few sounds differ to make three sets.
    constexpr Index kMinSounds = 5;
    std::set<std::tuple<std::uint64_t, double, int>> sounds;
    for (const Stretch &stretch : corpus_.all)
      sounds.emplace(stretch.sound != 0 ? stretch.sound : stretch.name, stretch.segment.start,
                     stretch.segment.channel);
    tells_copies_ = Size(sounds) >= std::min(kMinSounds, Size(parts_));
    if (tells_copies_) return;
    JEBENA_WARN << "The " << parts_.size() << " utterances are copies of only " << sounds.size()
                << ", so dev and test will hold what is trained on, and their scores mean nothing.";
    for (Stretch &stretch : corpus_.all) stretch.sound = 0;
  }

  void Run() {
    std::vector<Part> open_parts;
    for (const Part part : {Part::kTest, Part::kDev}) {
      if (!Given(part).speakers.empty()) {
        TakeSpeakers(part);
      } else if (!Given(part).directory.empty()) {
        TakeDirectory(part);
      } else {
        open_parts.push_back(part);
      }
      LeaveOutOfTraining(part);
    }
    // A tenth, up to half an hour; from 25 hours on a fiftieth, up to two hours.
    double total = 0, transcribed = 0;
    for (const Unit &unit : FreeUnits(Subject::kUtterance, Part::kDev)) {
      total += unit.seconds;
      transcribed += unit.has_transcript ? unit.seconds : 0;
    }
    double target = total < 90000 ? std::min(total / 10, 1800.0) : std::min(total / 50, 7200.0);
    // A score against a model's labels says little, but so does one on a few sentences.
    prefers_transcripts_ = transcribed >= std::min(total / 5, 600.0);
    if (prefers_transcripts_) target = std::min(target, transcribed / 4);
    for (const Part part : open_parts) {
      Choose(part, target);
      LeaveOutOfTraining(part);
    }
    for (const Part part : {Part::kDev, Part::kTest}) LeaveOutModelLabels(part);
    if (Ids(Part::kTrain).empty()) JEBENA_ERROR << "No utterance is left for training.";
  }

  std::vector<std::string_view> Ids(Part part) const {
    std::vector<std::string_view> ids;
    for (Index u = 0; u < Size(parts_); ++u) {
      if (parts_[u] == part) ids.push_back(corpus_.utterances.Id(u));
    }
    return ids;
  }

  void WriteHistory() {
    for (Index u = 0; u < Size(parts_); ++u) {
      if (parts_[u] == Part::kTrain) AddToTraining(corpus_, u, &history_);
    }
    history_.dev = held_[Part::kDev];
    history_.test = held_[Part::kTest];
    history_.Write(options_.history.path);
  }

 private:
  // A speaker, a recording or an utterance, with what is still free of it.
  struct Unit {
    std::string_view id;
    std::vector<Index> rows;
    double seconds = 0;      // Of those with words, since the others cannot be scored alone.
    bool is_barred = false;  // From the part in question.
    bool was_held = false;   // By that part.
    bool has_trained_name = false;
    bool has_transcript = false;  // Whether any of it is not model-labelled.
  };

  const HoldOutOptions::Part &Given(Part part) const {
    return part == Part::kDev ? options_.dev : options_.test;
  }

  bool IsModelLabelled(std::string_view id) const {
    const KeyedFile *labellers = data_.Find("utt2labeller");
    return labellers != nullptr && labellers->Find(id) != nullptr;
  }

  // They are not trained on either, since they share a speaker or a recording with the set.
  void LeaveOutModelLabels(Part part) {
    const std::vector<std::string_view> ids = Ids(part);
    const Index count = std::count_if(ids.begin(), ids.end(),
                                      [&](std::string_view id) { return IsModelLabelled(id); });
    if (!prefers_transcripts_ || count == 0 || count == Size(ids)) return;
    for (Index u = 0; u < Size(parts_); ++u) {
      if (parts_[u] == part && IsModelLabelled(corpus_.utterances.Id(u))) parts_[u] = Part::kNone;
    }
    JEBENA_LOG << "Leaving " << Counted(count, "model-labelled utterance") << " out of the "
               << NameOf(part) << " set, so that it is scored on transcripts alone.";
  }

  void Hold(Index u, Part part) {
    parts_[u] = part;
    held_[part].Add(corpus_.all[u]);
  }

  void TakeSpeakers(Part part) {
    std::string list = Given(part).speakers;
    std::replace(list.begin(), list.end(), ',', ' ');
    const std::vector<std::string> speakers = SplitWords(list);
    if (speakers.empty()) JEBENA_ERROR << "--" << NameOf(part) << "-speakers names no speaker.";
    std::vector<std::pair<std::string_view, Stretch>> taken;
    for (const std::string &speaker : std::set(speakers.begin(), speakers.end())) {
      const Index num_before = Size(taken);
      for (Index u = 0; u < Size(parts_); ++u) {
        const std::string_view id = corpus_.utterances.Id(u);
        if (parts_[u] != Part::kTrain || data_.IdOf(Subject::kSpeaker, id) != speaker) continue;
        Hold(u, part);
        taken.emplace_back(id, corpus_.all[u]);
      }
      if (Size(taken) == num_before)
        JEBENA_ERROR << "--" << NameOf(part) << "-speakers: " << Quoted(speaker)
                     << " is in another set, or is no speaker of the corpus, as "
                     << Quoted(data_.IdOf(Subject::kSpeaker, corpus_.utterances.Id(0))) << " is.";
    }
    CheckIsUnseen(taken, NameOf(part), options_.history, &history_);
  }

  void TakeDirectory(Part part) {
    Stretches set(Given(part).directory);
    for (Stretch &stretch : set.all) {
      if (!tells_copies_) stretch.sound = 0;
      held_[part].Add(stretch);
    }
    CheckIsUnseen(set, NameOf(part), options_.history, &history_);
  }

  void LeaveOutOfTraining(Part part) {
    std::vector<std::string_view> ids;
    for (Index u = 0; u < Size(parts_); ++u) {
      if (parts_[u] != Part::kTrain || !held_[part].Overlaps(corpus_.all[u])) continue;
      parts_[u] = Part::kNone;
      ids.push_back(corpus_.utterances.Id(u));
    }
    if (!ids.empty())
      JEBENA_LOG << "Leaving " << Counted(Size(ids), "utterance") << " out of training, such as "
                 << Quoted(ids[0]) << ", since " << NameOf(part) << " has the same audio.";
  }

  // Those with speech, by rank.
  std::vector<Unit> FreeUnits(Subject subject, Part part) const {
    std::map<std::pair<Index, std::string_view>, Unit> ranked;
    for (Index u = 0; u < Size(parts_); ++u) {
      if (parts_[u] != Part::kTrain) continue;
      const std::string_view id = corpus_.utterances.Id(u), name = data_.IdOf(subject, id);
      const Stretch &stretch = corpus_.all[u];
      Unit &unit = ranked[{RankOf(name), name}];
      unit.id = name;
      unit.rows.push_back(u);
      if (!data_.ValueOf("text", id).value_or("").empty()) unit.seconds += SecondsOf(id);
      unit.has_transcript |= !IsModelLabelled(id);
      const bool was_in_dev = history_.dev.Overlaps(stretch);
      const bool was_held = part == Part::kDev ? was_in_dev : history_.test.Overlaps(stretch);
      // Settings have been tuned on dev.
      unit.is_barred |= history_.train.Overlaps(stretch) || (was_in_dev && !was_held);
      unit.was_held |= was_held;
      unit.has_trained_name |=
          history_.train.Overlaps(StretchOfName(Subject::kUtterance, id)) ||
          (subject == Subject::kSpeaker && history_.train.Overlaps(StretchOfName(subject, name)));
    }
    std::vector<Unit> units;
    for (auto &[rank, unit] : ranked) {
      if (unit.seconds > 0) units.push_back(std::move(unit));
    }
    return units;
  }

  double SecondsOf(std::string_view id) const {
    const std::optional<double> seconds = data_.SecondsOf(id);
    if (!seconds)
      JEBENA_ERROR << data_.path << " gives no length for " << Quoted(id)
                   << ". wav-to-duration writes a utt2dur, or with segments, a reco2dur.";
    return *seconds;
  }

  // Units that add up to about `target` seconds, or else the smallest. None unless `num_to_stay`
  // would stay, and the smallest is not large.
  std::vector<Unit> ChooseUnits(Subject subject, Part part, double target,
                                Index num_to_stay) const {
    std::vector<Unit> units = FreeUnits(subject, part), chosen;
    if (Size(units) <= num_to_stay) return {};
    double total = 0, taken = 0;
    for (const Unit &unit : units) total += unit.seconds;
    const Index num_units = Size(units);
    const auto remove = [&](const auto &goes) {
      units.erase(std::remove_if(units.begin(), units.end(), goes), units.end());
    };
    remove([](const Unit &unit) { return unit.is_barred; });
    if (units.empty()) return {};
    // New audio may reuse old names, so they bar nothing if there is no other.
    const auto is_suspect = [](const Unit &unit) {
      return unit.has_trained_name && !unit.was_held;
    };
    if (!std::all_of(units.begin(), units.end(), is_suspect)) remove(is_suspect);
    const auto is_second_best = [&](const Unit &unit) {
      return !unit.has_transcript || (unit.seconds > total / 3 && !unit.was_held);
    };
    if (prefers_transcripts_ && !std::all_of(units.begin(), units.end(), is_second_best))
      remove([](const Unit &unit) { return !unit.has_transcript; });
    const Unit smallest =
        *std::min_element(units.begin(), units.end(),
                          [](const Unit &a, const Unit &b) { return a.seconds < b.seconds; });
    std::stable_partition(units.begin(), units.end(), [](const Unit &u) { return u.was_held; });
    if (!units[0].was_held && smallest.seconds > total / 3) return {};
    for (Unit &unit : units) {
      const bool fits = taken < target && taken + unit.seconds <= 1.5 * target;
      if ((!unit.was_held && !fits) || Size(chosen) + 1 == num_units) continue;
      taken += unit.seconds;
      chosen.push_back(std::move(unit));
    }
    return chosen.empty() ? std::vector{smallest} : chosen;
  }

  void Choose(Part part, double target) {
    const std::vector<std::string_view> ids = Ids(Part::kTrain);
    const bool has_speakers = std::any_of(ids.begin(), ids.end(), [&](std::string_view id) {
      return data_.IdOf(Subject::kSpeaker, id) != id;
    });
    // Where voices are few, each does more good in training than in dev, which decides little.
    const Index speakers_to_stay = part == Part::kDev ? 8 : 3;
    for (const auto &[subject, noun] : {std::pair{Subject::kSpeaker, "speaker"},
                                        {Subject::kRecording, "recording"},
                                        {Subject::kUtterance, "utterance"}}) {
      const bool is_by_speaker = subject == Subject::kSpeaker;
      if (is_by_speaker && !has_speakers) continue;
      const std::vector<Unit> units =
          ChooseUnits(subject, part, target, is_by_speaker ? speakers_to_stay : 3);
      if (units.empty()) continue;
      for (const Unit &unit : units) {
        for (const Index u : unit.rows) Hold(u, part);
      }
      if (is_by_speaker) {
        JEBENA_LOG << "The " << NameOf(part) << " set is split off by speaker.";
      } else {
        JEBENA_LOG << "No speaker can be spared, so the " << NameOf(part) << " set is split off by "
                   << noun << ". Its score will not tell how new voices fare.";
      }
      return;
    }
    const std::vector<Unit> units = FreeUnits(Subject::kUtterance, part);
    if (std::any_of(units.begin(), units.end(), [](const Unit &unit) { return unit.is_barred; }))
      JEBENA_ERROR << "Too little audio that has not been in training is left for the "
                   << NameOf(part) << " set. Add some, or start afresh in another work folder.";
    JEBENA_ERROR << "Too few utterances with words to split: it takes five of like length. If the "
                 << "recordings are long, cut them into sentences, with asr-segment or a manifest "
                 << "that gives their times.";
  }

  const DataTables &data_;
  const HoldOutOptions &options_;
  Stretches corpus_;
  std::vector<Part> parts_;
  SplitHistory history_;
  std::map<Part, StretchSet> held_;
  bool tells_copies_ = true, prefers_transcripts_ = false;
};

}  // namespace

void HistoryOptions::Register(OptionSet *options) {
  options->Register("history", &path,
                    "A file that remembers the audio of earlier training sets; it is updated");
  options->Register("has-trained", &has_trained,
                    "Whether a model has been trained on those; if not, a given set may hold it");
}

void HoldOutOptions::Register(OptionSet *options) {
  options->Register("dev", &dev.directory, "A data directory to take as the dev set");
  options->Register("test", &test.directory, "Likewise, the test set");
  options->Register("dev-speakers", &dev.speakers, "Or the speakers that form it, between commas");
  options->Register("test-speakers", &test.speakers, "Likewise, the test set");
  history.Register(options);
}

void HoldOut(const std::string &source, const HoldOutOptions &options, const std::string &out) {
  const DataTables data = ReadValidTables(source);
  std::vector<std::string> sources = {source};
  std::map<std::string, DataTables> sets;
  for (const auto &[name, part] : {std::pair{"dev", options.dev}, {"test", options.test}}) {
    if (part.directory.empty()) continue;
    if (!part.speakers.empty())
      JEBENA_ERROR << "Give --" << name << " or --" << name << "-speakers, not both.";
    sets[name] = ReadValidTables(part.directory);
    sources.push_back(part.directory);
  }
  for (const char *name : {"/train", "/dev", "/test"}) CheckSparesSources(out + name, sources);
  Splitter splitter(data, options);
  splitter.Run();
  if (!options.history.path.empty()) splitter.WriteHistory();
  for (const auto &[name, part] :
       {std::pair{"train", Part::kTrain}, {"dev", Part::kDev}, {"test", Part::kTest}}) {
    if (sets.count(name) == 0) sets[name] = data.Select(splitter.Ids(part));
    sets[name].Write(out + "/" + name);
    JEBENA_LOG << "The " << name << " set has " << DescribeSize(sets[name]) << ".";
  }
}

void RecordSplit(const std::vector<std::string> &directories, const HistoryOptions &options) {
  if (options.path.empty()) JEBENA_ERROR << "--history must name the file to record the split in.";
  SplitHistory history = SplitHistory::Read(options.path);
  StretchSet dev, test;
  for (Index i = 1; i < Size(directories); ++i) {
    const Stretches set(directories[i]);
    CheckIsUnseen(set, i == 1 ? "dev" : "test", options, &history);
    for (const Stretch &stretch : set.all) (i == 1 ? dev : test).Add(stretch);
  }
  const Stretches train(directories[0]);
  for (Index u = 0; u < Size(train.all); ++u) AddToTraining(train, u, &history);
  history.dev = std::move(dev);
  history.test = std::move(test);
  history.Write(options.path);
}

}  // namespace jebena
