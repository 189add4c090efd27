// Praat's TextGrids. Only a tier's name says what it holds: a speaker's utterances ("Mary"), an
// aligner's words or phones ("words", "Mary - phones"), or notes.

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/strings.h"
#include "data/import/formats.h"
#include "data/import/textgrid_file.h"

namespace jebena {
namespace {

using Interval = TextGridTier::Interval;

struct Tier {
  // From the best transcript to none.
  enum class Level { kUtterances, kWords, kPhones, kNotes };

  std::string name, speaker;
  Level level = Level::kUtterances;
  bool is_level_named = false;
  std::vector<Interval> intervals;  // Without the pauses, by time.
};

bool IsAmong(const std::string &word, std::string_view list) {
  return (" " + std::string(list) + " ").find(" " + Lowercase(word) + " ") != std::string::npos;
}

Tier Classify(const TextGridTier &source) {
  static const std::vector<std::pair<Tier::Level, const char *>> levels = {
      {Tier::Level::kUtterances,
       "utterance utterances utt sentence sentences phrase phrases transcript transcripts "
       "transcription text speech turn turns ipu ipus ort ortho orthography orthographic default"},
      {Tier::Level::kWords, "word words wrd token tokens"},
      {Tier::Level::kPhones,
       "phone phones phoneme phonemes phn phon phonetic ipa mau kan syllable syllables syll"},
      {Tier::Level::kNotes,
       "note notes comment comments translation gloss pos tone tones breaks noise events misc "
       "silences"}};
  Tier tier{source.name, "", Tier::Level::kUtterances, false, {}};
  std::string spaced = source.name;
  for (char &c : spaced) c = std::string_view("-_@:/.").find(c) == std::string_view::npos ? c : ' ';
  std::vector<std::string> rest;
  for (const std::string &word : SplitWords(spaced)) {
    const auto level = std::find_if(levels.begin(), levels.end(),
                                    [&](const auto &some) { return IsAmong(word, some.second); });
    if (level == levels.end()) {
      rest.push_back(word);
    } else {
      tier.level = std::max(tier.level, level->first);
      tier.is_level_named = true;
    }
  }
  tier.speaker = Join(rest, "_");
  if (const std::string name = Lowercase(source.name); name == "ort-mau")  // WebMAUS's words.
    tier.level = Tier::Level::kWords;
  if (source.has_points) tier.level = Tier::Level::kNotes;
  for (const Interval &interval : source.intervals) {
    if (!interval.label.empty() && !IsAmong(interval.label, "sil sp pau <sil> <eps> <p:> # _"))
      tier.intervals.push_back(interval);
  }
  std::stable_sort(tier.intervals.begin(), tier.intervals.end(),
                   [](const Interval &a, const Interval &b) { return a.start < b.start; });
  return tier;
}

[[noreturn]] void AskForTiers(const std::string &problem, const std::vector<Tier> &tiers) {
  std::vector<std::string> names;
  names.reserve(tiers.size());
  for (const Tier &tier : tiers) names.push_back(Quoted(tier.name));
  JEBENA_ERROR << problem << " Its tiers with text are " << FirstFew(names)
               << ". Name those that hold what is said with --tiers=NAME,NAME.";
}

// A translation or a label has the boundaries of its utterances, which two speakers do not.
bool ShareBoundaries(const Tier &a, const Tier &b) {
  return Size(a.intervals) > 1 &&
         std::equal(a.intervals.begin(), a.intervals.end(), b.intervals.begin(), b.intervals.end(),
                    [](const Interval &x, const Interval &y) {
                      return x.start == y.start && x.end == y.end;
                    });
}

Index CountWords(const Tier &tier) {
  Index count = 0;
  for (const Interval &interval : tier.intervals) count += Size(SplitWords(interval.label));
  return count;
}

// The best tier of each speaker.
std::vector<Tier> ChooseTiers(const std::vector<Tier> &tiers) {
  constexpr Index kMaxSpeakers = 100;
  std::map<std::string, const Tier *> best;
  for (const Tier &tier : tiers) {
    if (tier.level > Tier::Level::kWords) continue;
    const Tier *&chosen = best[tier.speaker];
    if (chosen != nullptr && chosen->level == tier.level)
      AskForTiers("Two tiers may be the same speaker's transcript.", tiers);
    if (chosen == nullptr || tier.level < chosen->level) chosen = &tier;
  }
  if (best.empty()) AskForTiers("No tier is known to hold utterances or words.", tiers);
  if (Size(best) > kMaxSpeakers) AskForTiers("It has too many tiers to be speakers'.", tiers);
  // Beside a tier of nobody's words, the others are their speakers' only if they say as much.
  if (const auto common = best.find(""); common != best.end() && Size(best) > 1) {
    Index num_others = -CountWords(*common->second);
    for (const auto &[speaker, tier] : best) num_others += CountWords(*tier);
    if (common->second->level != Tier::Level::kWords ||
        std::abs(num_others - CountWords(*common->second)) > num_others / 5)
      AskForTiers("Its tiers may be speakers', or notes on the transcript.", tiers);
    best.erase(common);
  }
  std::vector<Tier> chosen;
  for (const auto &[speaker, tier] : best) {
    for (const Tier &earlier : chosen) {
      if (ShareBoundaries(earlier, *tier))
        AskForTiers("Two tiers have the same boundaries, so they are hardly two speakers'.", tiers);
    }
    chosen.push_back(*tier);
  }
  return chosen;
}

std::vector<Tier> NamedTiers(const std::vector<Tier> &tiers, const std::string &option) {
  std::vector<Tier> named;
  for (const Tier &tier : tiers) {
    const std::vector<std::string> names = Split(option, ',');
    if (std::any_of(names.begin(), names.end(), [&](const std::string &name) {
          return Lowercase(Trim(name)) == Lowercase(tier.name);
        }))
      named.push_back(tier);
  }
  if (named.empty()) AskForTiers("It has no text in a tier that --tiers names.", tiers);
  return named;
}

bool AnotherSpeaksIn(double start, double end, const Tier &own, const std::vector<Tier> &tiers) {
  return std::any_of(tiers.begin(), tiers.end(), [&](const Tier &tier) {
    const auto next =
        std::partition_point(tier.intervals.begin(), tier.intervals.end(),
                             [&](const Interval &some) { return some.start < start; });
    return &tier != &own && next != tier.intervals.end() && next->end <= end;
  });
}

// Joins words into utterances, which end at a long pause, at another speaker's turn, or else at the
// longest pause that keeps them short enough to train on.
std::vector<Interval> JoinWords(const Tier &tier, const std::vector<Tier> &tiers) {
  constexpr double kLongPause = 2, kMaxSeconds = 20;
  const std::vector<Interval> &words = tier.intervals;
  const auto pause_before = [&](Index i) { return words[i].start - words[i - 1].end; };
  std::vector<Interval> utterances;
  for (Index begin = 0, end = 0; begin < Size(words); begin = end) {
    Index best_cut = begin + 1;
    for (end = begin + 1; end < Size(words); ++end) {
      if (pause_before(end) >= kLongPause ||
          AnotherSpeaksIn(words[end - 1].end, words[end].start, tier, tiers))
        break;
      if (pause_before(end) >= pause_before(best_cut)) best_cut = end;
      if (words[end].end - words[begin].start > kMaxSeconds) {
        end = best_cut;
        break;
      }
    }
    Interval &utterance = utterances.emplace_back(words[begin]);
    for (Index i = begin + 1; i < end; ++i) utterance.label += " " + words[i].label;
    utterance.end = words[end - 1].end;
  }
  return utterances;
}

bool IsTextGrid(SourceFile *file, SourceCorpus *corpus) {
  return file->EndsIn(".textgrid") && !corpus->AudioOf(*file, /*may_have_language=*/true).empty();
}

void ReadTextGrid(SourceFile *file, SourceCorpus *corpus) {
  std::vector<Tier> tiers;
  for (const TextGridTier &source : ParseTextGrid(file)) {
    if (Tier tier = Classify(source); !tier.intervals.empty()) tiers.push_back(std::move(tier));
  }
  if (tiers.empty()) return;
  const std::string &option = corpus->Options().tiers;
  const std::vector<Tier> chosen = option.empty() ? ChooseTiers(tiers) : NamedTiers(tiers, option);
  const std::vector<std::string> audio = corpus->AudioOf(*file, /*may_have_language=*/true);
  for (const Tier &tier : tiers) {
    const auto is_this = [&](const Tier &some) { return some.name == tier.name; };
    if (option.empty() && tier.speaker.empty() &&
        std::none_of(chosen.begin(), chosen.end(), is_this))
      corpus->Note("Passing over the tier " + Quoted(tier.name) + ". --tiers chooses others.");
  }
  for (const Tier &tier : chosen) {
    const bool is_fine = tier.level == Tier::Level::kWords || tier.level == Tier::Level::kPhones;
    if (!tier.is_level_named)
      corpus->Note("Taking a tier with a name of its own for a speaker's. --tiers chooses others.");
    for (const Interval &interval : is_fine ? JoinWords(tier, chosen) : tier.intervals) {
      ManifestEntry entry;
      entry.where = file->Where(interval.line);
      entry.speaker = tier.is_level_named || !option.empty() ? tier.speaker : tier.name;
      entry.text = interval.label;
      corpus->TryRow(entry.where, [&] {
        entry.segment = CheckedSegment(interval.start, interval.end, -1);
        corpus->Add(entry, audio);
      });
    }
  }
}

}  // namespace

const CorpusFormat kTextGrid = {"TextGrids", CorpusFormat::Scope::kRecording, IsTextGrid,
                                ReadTextGrid};

}  // namespace jebena
