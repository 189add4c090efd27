#include "report/scores_section.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/counted.h"
#include "report/html.h"
#include "report/paired_test.h"

namespace jebena {
namespace {

std::string SystemKey(const SystemScore &system) {
  return ColourKey(system.experiment, system.name);
}

std::string Fraction(Index count, Index total) {
  return WithCommas(count) + " / " + WithCommas(total);
}

std::vector<std::string> ScoreRow(const std::string &label, const ErrorAnalysis &errors) {
  const ErrorCounts &total = errors.total;
  return {label + (errors.num_without_hypothesis > 0 ? " (partial)" : ""),
          Element("b", errors.RateText()),
          fmt::format("{:.2f} to {:.2f}", errors.interval.low, errors.interval.high),
          Fraction(total.Errors(), total.reference_words),
          WithCommas(total.substitutions),
          WithCommas(total.deletions),
          WithCommas(total.insertions),
          Fraction(total.wrong_sentences, total.sentences)};
}

const SystemScore &BaselineFor(const SystemScore &system, const std::vector<SystemScore> &systems) {
  const SystemScore &alike = *std::find_if(systems.begin(), systems.end(), [&](const auto &other) {
    return other.subfolder == system.subfolder;
  });
  return &alike == &system ? systems.front() : alike;
}

std::string VerdictHtml(PairedTest::Verdict verdict) {
  switch (verdict) {
    case PairedTest::Verdict::kBetter:
      return Element("b", "better");
    case PairedTest::Verdict::kWorse:
      return Element("b", "worse");
    case PairedTest::Verdict::kNotSignificant:
      return "not significant";
    case PairedTest::Verdict::kSameErrors:
      return "no difference";
    case PairedTest::Verdict::kNoSharedUtterance:
      return "not tested: no utterance is shared";
    case PairedTest::Verdict::kOtherReferences:
      return "not tested: the references differ";
  }
  return "";
}

std::vector<std::string> PairedRow(const SystemScore &baseline, const SystemScore &system) {
  const PairedTest test = CompareSystems(baseline.errors, system.errors);
  std::string against = "against " + Isolated(baseline.name);
  const Index most = std::max(baseline.errors.total.sentences, system.errors.total.sentences);
  if (test.num_utterances > 0 && test.num_utterances < most)
    against += ", on the " + Counted(test.num_utterances, "utterance") + " in both";
  const std::string label = SystemKey(system) + " " + Element("span class='note'", against);
  if (test.num_better + test.num_worse == 0)
    return {label, VerdictHtml(test.verdict), "–", "–", "–", "–"};
  return {label,
          VerdictHtml(test.verdict),
          fmt::format("{:+.2f}", test.difference),
          fmt::format("{:+.2f} to {:+.2f}", test.interval.low, test.interval.high),
          fmt::format("{:.1f}%", 100 * test.interval.share_negative),
          Fraction(test.num_better, test.num_worse)};
}

struct Speaker {
  std::string name;
  ErrorCounts counts;  // In the first system that has the speaker.
};

std::vector<Speaker> SpeakersWorstFirst(const std::vector<SystemScore> &systems) {
  std::map<std::string, ErrorCounts> all;
  for (const SystemScore &system : systems)
    all.insert(system.speakers.begin(), system.speakers.end());
  std::vector<Speaker> speakers;
  speakers.reserve(all.size());
  for (const auto &[name, counts] : all) speakers.push_back({name, counts});
  std::stable_sort(speakers.begin(), speakers.end(), [](const Speaker &a, const Speaker &b) {
    return a.counts.WordErrorRate() > b.counts.WordErrorRate();
  });
  return speakers;
}

std::string SpeakerTable(const std::vector<Speaker> &speakers,
                         const std::vector<SystemScore> &systems, bool names_systems) {
  std::vector<std::string> header{"Speaker"};
  for (const SystemScore &system : systems)
    header.push_back(names_systems ? SystemKey(system) : system.errors.RateName());
  header.emplace_back(systems[0].errors.by_character ? "Characters" : "Words");
  header.emplace_back("Utterances");
  TableRows rows;
  for (const auto &[name, counts] : speakers) {
    std::vector<std::string> &row = rows.emplace_back(1, Isolated(name));
    for (const SystemScore &system : systems) {
      const auto found = system.speakers.find(name);
      row.push_back(found == system.speakers.end()
                        ? "–"
                        : fmt::format("{:.2f}%", found->second.WordErrorRate()));
    }
    row.push_back(WithCommas(counts.reference_words));
    row.push_back(WithCommas(counts.sentences));
  }
  return HtmlTable("figures", header, rows);
}

}  // namespace

std::string ScoresSection(const Scores &scores) {
  const bool names_systems = scores.has_several_experiments;
  TableRows rows;
  for (const auto &[set, systems] : scores.sets) {
    if (names_systems) rows.push_back({Isolated(set)});
    for (const SystemScore &system : systems) {
      const std::string path = DecodeName(system.subfolder, set);
      rows.push_back(ScoreRow(names_systems ? SystemKey(system) : Isolated(path), system.errors));
    }
  }
  std::string html = Element("h2", "Scores") + "\n";
  if (!rows.empty())
    html += HtmlTable("figures",
                      {names_systems ? "Set and system" : "Set", "Error rate", "95% interval",
                       "Errors", "Sub", "Del", "Ins", "Utterances with errors"},
                      rows);
  for (const std::string &note : scores.notes) html += Note(Escaped(note));
  return html;
}

std::string PairedTestsSection(const Scores &scores) {
  TableRows rows;
  for (const auto &[set, systems] : scores.sets) {
    if (Size(systems) > 1) rows.push_back({Isolated(set)});
    for (Index i = 1; i < Size(systems); ++i)
      rows.push_back(PairedRow(BaselineFor(systems[i], systems), systems[i]));
  }
  if (!scores.HasSeveralSystems()) return "";
  const std::string heading = Element("h2", "Paired tests") + "\n";
  if (rows.empty()) return heading + Note("No two systems have decoded a set of the same name.");
  return heading +
         HtmlTable("figures",
                   {"Set and system", "Result", "Change", "95% interval", "Resamples won",
                    "Utterances better / worse"},
                   rows) +
         Note(
             "The change is in points of error rate, and the test is a paired bootstrap over "
             "utterances. A system is better or worse if the interval excludes 0 and at least six "
             "utterances differ. The test does not cover "
             "what another seed or other speakers would change.");
}

std::string SpeakersSection(const Scores &scores, Index num_speakers) {
  if (num_speakers == 0) return "";
  std::string html;
  for (const auto &[set, systems] : scores.sets) {
    std::vector<Speaker> speakers = SpeakersWorstFirst(systems);
    // By Kaldi's convention, each utterance is its own speaker where they are unknown.
    if (std::all_of(speakers.begin(), speakers.end(), [&systems = systems](const Speaker &speaker) {
          return systems[0].errors.utterances.count(speaker.name) > 0;
        }))
      continue;
    std::string summary = Isolated(set) + ": " + Counted(Size(speakers), "speaker");
    if (Size(speakers) > num_speakers) {
      speakers.resize(num_speakers);
      summary += fmt::format(", of whom the worst {} are shown", num_speakers);
    }
    html += Details(summary, SpeakerTable(speakers, systems, scores.HasSeveralSystems()),
                    /*is_open=*/true);
  }
  return html.empty() ? "" : Element("h2", "Error rates by speaker") + "\n" + html;
}

}  // namespace jebena
