#include "data/dir/rearrange.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/counted.h"
#include "base/error.h"
#include "base/option_range.h"
#include "base/option_set.h"
#include "base/random.h"
#include "base/strings.h"
#include "data/dir/audio_stamp.h"
#include "feat/feature_config.h"
#include "io/text_lines.h"

namespace jebena {
namespace {

using Ids = std::unordered_set<std::string_view>;
using Line = KeyedFile::Line;

const char *Noun(Subject subject) { return subject == Subject::kSpeaker ? "speaker" : "utterance"; }

Ids IdsOf(const DataTables &data, Subject subject, const Ids &utterances) {
  Ids ids;
  for (const std::string_view utterance : utterances) ids.insert(data.IdOf(subject, utterance));
  return ids;
}

void Narrow(const DataTables &data, Subject subject, const Ids &wanted, Ids *utterances) {
  for (auto id = utterances->begin(); id != utterances->end();)
    id = wanted.count(data.IdOf(subject, *id)) > 0 ? std::next(id) : utterances->erase(id);
}

void KeepListed(const DataTables &data, Subject subject, const std::string &list, Ids *utterances) {
  if (list.empty()) return;
  const Ids present = IdsOf(data, subject, *utterances);
  Ids wanted;
  std::vector<std::string> absent;
  Input input(list);
  LineReader reader(&input);
  for (TextLine line; ReadTextLine(&reader, &line);) {
    if (const auto found = present.find(line.key); found != present.end()) {
      wanted.insert(*found);
    } else {
      absent.push_back(line.key);
    }
  }
  if (wanted.empty())
    JEBENA_ERROR << input.Name() << " names no " << Noun(subject) << " of " << data.path << ".";
  if (!absent.empty())
    JEBENA_WARN << input.Name() << " names " << Counted(Size(absent), Noun(subject)) << " that "
                << data.path << " lacks, such as " << Quoted(absent[0]) << ".";
  Narrow(data, subject, wanted, utterances);
}

void KeepRandom(const DataTables &data, Subject subject, Index count, Index seed, Ids *utterances) {
  if (count == 0) return;
  std::vector<std::pair<std::uint64_t, std::string_view>> ranked;
  for (const std::string_view id : IdsOf(data, subject, *utterances))
    ranked.emplace_back(RandomKey(seed).With(id).Bits(0), id);
  if (count > Size(ranked))
    JEBENA_ERROR << "Cannot choose " << Counted(count, Noun(subject)) << " of " << data.path
                 << " from only " << ranked.size() << ".";
  std::nth_element(ranked.begin(), ranked.begin() + count - 1, ranked.end());
  Ids wanted;
  for (Index i = 0; i < count; ++i) wanted.insert(ranked[i].second);
  Narrow(data, subject, wanted, utterances);
}

Ids ChooseUtterances(const DataTables &data, const SubsetOptions &options) {
  CheckOptionRange("num-speakers", options.num_speakers, 0, 1e15);
  CheckOptionRange("num-utterances", options.num_utterances, 0, 1e15);
  if (options.speaker_list.empty() && options.utterance_list.empty() &&
      options.num_speakers + options.num_utterances == 0)
    JEBENA_ERROR
        << "Say what to keep, with --spk-list, --utt-list, --num-speakers or --num-utterances.";
  Ids utterances;
  for (const Line &line : data.Listing()->Lines()) utterances.insert(line.Key());
  KeepListed(data, Subject::kSpeaker, options.speaker_list, &utterances);
  KeepListed(data, Subject::kUtterance, options.utterance_list, &utterances);
  KeepRandom(data, Subject::kSpeaker, options.num_speakers, options.seed, &utterances);
  KeepRandom(data, Subject::kUtterance, options.num_utterances, options.seed, &utterances);
  return utterances;
}

bool IsSamePlace(const std::string &a, const std::string &b) {
  namespace fs = std::filesystem;
  return fs::weakly_canonical(fs::absolute(a) / "x") == fs::weakly_canonical(fs::absolute(b) / "x");
}

// Each unit with its weight, the heaviest first.
std::vector<std::pair<double, std::string_view>> WeighUnits(const DataTables &data, Subject unit) {
  const std::vector<const Line *> lines = data.Listing()->Sorted();
  const bool has_durations = std::all_of(lines.begin(), lines.end(), [&](const Line *line) {
    return data.SecondsOf(line->Key()).value_or(0) > 0;
  });
  std::map<std::string_view, double> weights;
  for (const Line *line : lines)
    weights[data.IdOf(unit, line->Key())] +=
        has_durations ? data.SecondsOf(line->Key()).value_or(0) : 1;
  std::vector<std::pair<double, std::string_view>> units;
  units.reserve(weights.size());
  for (const auto &[id, weight] : weights) units.emplace_back(weight, id);
  std::stable_sort(units.begin(), units.end(),
                   [](const auto &a, const auto &b) { return a.first > b.first; });
  return units;
}

// The table's lines; or, of segments and utt2spk, those that its absence implies.
const KeyedFile *TableOrImplied(const DataTables &source, const std::string &name,
                                KeyedFile *implied) {
  if (const KeyedFile *table = source.Find(name)) return table;
  if (name != "segments" && name != "utt2spk") return nullptr;
  *implied = KeyedFile(source.Listing()->Path());
  for (const Line &line : source.Listing()->Lines())
    implied->Add(line.Key(), std::string(line.Key()) + (name == "segments" ? " 0 -1" : ""),
                 line.Number());
  return implied;
}

// Returns why the table cannot be merged, or "".
std::string MergeTable(const std::vector<DataTables> &sources, const TableKind &kind,
                       KeyedFile *merged) {
  for (const DataTables &source : sources) {
    KeyedFile implied;
    const KeyedFile *table = TableOrImplied(source, kind.name, &implied);
    if (table == nullptr && kind.may_be_partial) continue;
    if (table == nullptr) return source.path + " has no " + kind.name;
    for (const Line &line : table->Lines()) {
      // The line's number stands for its source.
      if (const Line *earlier = merged->Find(line.Key()); earlier == nullptr) {
        merged->Add(line.Key(), line.Value(), &source - sources.data());
      } else if (SplitWords(earlier->Value()) != SplitWords(line.Value())) {
        std::string conflict = table->Where(line) + ": The id " + Quoted(line.Key()) +
                               " has another line in " + sources[earlier->Number()].path;
        if (kind.subject == Subject::kSpeaker) return conflict;
        if (kind.name == std::string_view(kStampTable)) continue;  // Either describes the audio.
        JEBENA_ERROR << conflict << ". Rename one of the two.";
      }
    }
  }
  return "";
}

// Whether two sources have the same settings, or both none.
bool Agree(const DataTables &a, const DataTables &b, const std::string &name) {
  if (a.settings.count(name) == 0 || b.settings.count(name) == 0)
    return a.settings.count(name) == b.settings.count(name);
  if (name != "feats.conf") return a.settings.at(name) == b.settings.at(name);
  return FeatureConfig::Parse(a.settings.at(name), a.path + "/" + name) ==
         FeatureConfig::Parse(b.settings.at(name), b.path + "/" + name);
}

void MergeSettings(const std::vector<DataTables> &sources, DataTables *merged) {
  for (const std::string name : kSettingsFiles) {
    const auto other = std::find_if(sources.begin(), sources.end(), [&](const DataTables &source) {
      return !Agree(sources[0], source, name);
    });
    if (other == sources.end()) {
      if (sources[0].settings.count(name) > 0)
        merged->settings[name] = sources[0].settings.at(name);
      continue;
    }
    const bool loses_features = name == "feats.conf" && merged->tables.erase("feats.scp") > 0;
    JEBENA_WARN << "Leaving out " << name << (loses_features ? " and feats.scp" : "") << ", since "
                << sources[0].path << " and " << other->path << " differ in it.";
  }
}

}  // namespace

void SubsetOptions::Register(OptionSet *options) {
  options->Register("spk-list", &speaker_list, "Keep the speakers that begin this file's lines");
  options->Register("utt-list", &utterance_list,
                    "Keep the utterances that begin this file's lines");
  options->Register("num-speakers", &num_speakers, "Keep so many speakers, chosen at random");
  options->Register("num-utterances", &num_utterances, "Keep so many utterances, chosen at random");
  options->Register("seed", &seed, "Of the random choices");
}

void WriteSubset(const DataTables &data, const SubsetOptions &options, const std::string &directory,
                 const std::optional<std::string> &rest_directory) {
  const auto chosen = ChooseUtterances(data, options);
  std::vector<std::string_view> rest;
  for (const Line &line : data.Listing()->Lines()) {
    if (chosen.count(line.Key()) == 0) rest.push_back(line.Key());
  }
  if (rest_directory && rest.empty())
    JEBENA_ERROR << "No utterance is left for " << *rest_directory << ".";
  if (rest_directory && IsSamePlace(directory, *rest_directory))
    JEBENA_ERROR << "The subset and the rest cannot both go to " << directory << ".";
  CheckSparesSources(directory, {data.path});
  if (rest_directory) CheckSparesSources(*rest_directory, {data.path});
  if (!options.speaker_list.empty() || !options.utterance_list.empty()) {
    CheckSparesInputs(directory);
    if (rest_directory) CheckSparesInputs(*rest_directory);
  }
  WriteAndLog(data.Select({chosen.begin(), chosen.end()}), directory);
  if (rest_directory) WriteAndLog(data.Select(rest), *rest_directory);
}

std::vector<DataTables> SplitData(const DataTables &data, Index num_parts, Subject unit) {
  const auto units = WeighUnits(data, unit);
  if (num_parts < 1 || num_parts > Size(units))
    JEBENA_ERROR << "Cannot split " << data.path << " into " << num_parts << " parts: it has "
                 << Counted(Size(units), Noun(unit)) << ".";
  std::set<std::pair<double, Index>> loads;  // The lightest part takes the next unit.
  for (Index part = 0; part < num_parts; ++part) loads.emplace(0, part);
  std::unordered_map<std::string_view, Index> part_of;
  for (const auto &[weight, id] : units) {
    const auto [load, part] = loads.extract(loads.begin()).value();
    loads.emplace(load + weight, part);
    part_of[id] = part;
  }
  std::vector<std::vector<std::string_view>> utterances(num_parts);
  for (const Line &line : data.Listing()->Lines())
    utterances[part_of.at(data.IdOf(unit, line.Key()))].push_back(line.Key());
  std::vector<DataTables> parts;
  parts.reserve(num_parts);
  for (const auto &part : utterances) parts.push_back(data.Select(part));
  return parts;
}

DataTables CombineData(const std::vector<DataTables> &sources) {
  DataTables merged;
  for (const TableKind &kind : TableKind::All()) {
    const std::string name = kind.name;
    const auto has_it = [&](const DataTables &source) { return source.Find(name) != nullptr; };
    if (name == "spk2utt" || std::none_of(sources.begin(), sources.end(), has_it)) continue;
    const std::string obstacle = MergeTable(sources, kind, &merged.Table(name));
    if (obstacle.empty()) continue;
    if (name == "text") JEBENA_ERROR << obstacle << ", so the other transcripts would be lost.";
    JEBENA_WARN << "Leaving out " << name << ": " << obstacle << ".";
    merged.tables.erase(name);
  }
  MergeSettings(sources, &merged);
  const bool had_features = std::any_of(sources.begin(), sources.end(), [](const auto &source) {
    return source.Find("feats.scp") != nullptr;
  });
  if (merged.Find("feats.scp") == nullptr) {
    if (had_features) merged.tables.erase(kStampTable);
    if (merged.Find("wav.scp") == nullptr)
      JEBENA_ERROR << "The directories have neither audio nor one kind of features in common.";
    for (const char *name : {"cmvn.scp", "vad.scp", "utt2num_frames"}) merged.tables.erase(name);
  }
  return merged;
}

std::string DescribeSize(const DataTables &data) {
  return Counted(Size(data.Listing()->Lines()), "utterance") + " by " +
         Counted(data.Count(Subject::kSpeaker), "speaker");
}

void WriteAndLog(const DataTables &data, const std::string &directory) {
  data.Write(directory);
  JEBENA_LOG << directory << " has " << DescribeSize(data) << ".";
}

}  // namespace jebena
