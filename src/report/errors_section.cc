#include "report/errors_section.h"

#include <algorithm>

#include "base/counted.h"
#include "report/html.h"

namespace jebena {
namespace {

std::string UnitName(const ErrorAnalysis &errors) {
  return errors.by_character ? "character" : "word";
}

std::string PairHtml(const WordPair &pair) {
  if (pair.reference == pair.hypothesis) return Element("span", Escaped(pair.reference));
  const std::string kind = pair.reference.empty() ? "ins" : pair.hypothesis.empty() ? "del" : "sub";
  const auto side = [](const std::string &word) {
    return Element("span", word.empty() ? "∗" : Escaped(word));
  };
  return Element("span class='" + kind + "'", side(pair.reference) + side(pair.hypothesis));
}

// A long utterance is shown from just before its first error, and only in part.
std::string AlignmentHtml(const std::vector<WordPair> &pairs) {
  constexpr Index kMaxShown = 200, kContext = 10;
  Index first_error = 0;
  while (first_error < Size(pairs) && pairs[first_error].reference == pairs[first_error].hypothesis)
    ++first_error;
  const Index begin = std::max<Index>(0, std::min(first_error - kContext, Size(pairs) - kMaxShown));
  const Index end = std::min(begin + kMaxShown, Size(pairs));
  const auto omitted = [](Index count) {
    return count == 0 ? "" : Element("bdi class='note'", "(" + WithCommas(count) + " more)");
  };
  std::string html = omitted(begin);
  for (Index i = begin; i < end; ++i) html += PairHtml(pairs[i]);
  return Element("div class='aligned' dir='auto'", html + omitted(Size(pairs) - end));
}

std::string WorstUtterances(const ErrorAnalysis &errors) {
  if (errors.worst.empty()) return "";
  std::string html = Element("h3", "Utterances with the most errors") +
                     Note(
                         "The reference is above the hypothesis: <span class='sub'>"
                         "substituted</span>, <span class='del'>deleted</span>, "
                         "<span class='ins'>inserted</span>.");
  for (const AlignedUtterance &utterance : errors.worst) {
    html += Note(Isolated(utterance.id) + ": " + Counted(utterance.counts.Errors(), "error") +
                 " in " + Counted(utterance.counts.reference_words, UnitName(errors))) +
            AlignmentHtml(utterance.alignment) + "\n";
  }
  return html;
}

std::string ConfusionTable(const std::string &title, const std::vector<Confusion> &confusions) {
  if (confusions.empty()) return "";
  TableRows rows;
  for (const auto &[pair, count] : confusions) {
    const std::string words = pair.reference.empty() || pair.hypothesis.empty()
                                  ? Isolated(pair.reference + pair.hypothesis)
                                  : Isolated(pair.reference) + " → " + Isolated(pair.hypothesis);
    rows.push_back({words, WithCommas(count)});
  }
  return HtmlTable("words", {title, "Count"}, rows);
}

std::string Confusions(const ErrorAnalysis &errors) {
  const std::string tables = ConfusionTable("Substituted", errors.substitutions) +
                             ConfusionTable("Deleted", errors.deletions) +
                             ConfusionTable("Inserted", errors.insertions);
  if (tables.empty()) return "";
  return Element("h3", "Commonest confusions") + Element("div class='confusions'", tables);
}

}  // namespace

std::string ErrorsSection(const Scores &scores) {
  std::string html;
  for (const auto &[set, systems] : scores.sets) {
    for (const SystemScore &system : systems) {
      const std::string content = Confusions(system.errors) + WorstUtterances(system.errors);
      if (content.empty()) continue;
      const std::string label =
          scores.has_several_experiments
              ? Isolated(set) + " " + ColourKey(system.experiment, system.name)
              : Isolated(DecodeName(system.subfolder, set));
      html += Details(label + ": " + system.errors.RateText(), content,
                      /*is_open=*/html.empty());
    }
  }
  return html.empty() ? "" : Element("h2", "Errors") + "\n" + html;
}

}  // namespace jebena
