#include "report/errors_section.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/counted.h"
#include "base/strings.h"
#include "report/html.h"

namespace jebena {
namespace {

std::string UnitName(const ErrorAnalysis &errors) {
  return errors.by_character ? "character" : "word";
}

std::string Rate(const ErrorAnalysis &errors) {
  return fmt::format("{:.2f}% {}", errors.total.WordErrorRate(),
                     errors.by_character ? "CER" : "WER");
}

// Right-to-left text must not reorder what stands around it.
std::string Isolated(const std::string &text) { return Element("bdi", Escaped(text)); }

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
                     Element("p class='note'",
                             "The reference is above what was recognised: <span class='sub'>"
                             "substituted</span>, <span class='del'>deleted</span>, "
                             "<span class='ins'>inserted</span>.");
  for (const WrongUtterance &utterance : errors.worst) {
    html += Element("p class='note'",
                    Isolated(utterance.id) + ": " + Counted(utterance.counts.Errors(), "error") +
                        " in " + Counted(utterance.counts.reference_words, UnitName(errors))) +
            AlignmentHtml(utterance.alignment) + "\n";
  }
  return html;
}

std::string ConfusionTable(const std::string &title, const std::vector<Confusion> &confusions) {
  if (confusions.empty()) return "";
  std::vector<std::vector<std::string>> rows;
  for (const auto &[pair, count] : confusions) {
    const std::string words = pair.reference.empty() || pair.hypothesis.empty()
                                  ? Isolated(pair.reference + pair.hypothesis)
                                  : Isolated(pair.reference) + " → " + Isolated(pair.hypothesis);
    rows.push_back({words, WithCommas(count)});
  }
  return HtmlTable({title, "Times"}, rows);
}

std::string Confusions(const ErrorAnalysis &errors) {
  const std::string tables = ConfusionTable("Substituted", errors.substitutions) +
                             ConfusionTable("Deleted", errors.deletions) +
                             ConfusionTable("Inserted", errors.insertions);
  if (tables.empty()) return "";
  return Element("h3", "Commonest confusions") + Element("div class='confusions'", tables);
}

}  // namespace

std::string ScoresSection(const std::vector<ScoredSet> &sets,
                          const std::vector<std::string> &notes) {
  std::vector<std::vector<std::string>> rows;
  for (const auto &[name, errors] : sets) {
    const ErrorCounts &total = errors.total;
    rows.push_back({Isolated(name) + (errors.num_without_hypothesis > 0 ? " (partial)" : ""),
                    Element("b", Rate(errors)),
                    fmt::format("{:.2f} to {:.2f}", errors.interval.low, errors.interval.high),
                    WithCommas(total.Errors()) + " / " + WithCommas(total.reference_words),
                    WithCommas(total.substitutions), WithCommas(total.deletions),
                    WithCommas(total.insertions),
                    WithCommas(total.wrong_sentences) + " / " + WithCommas(total.sentences)});
  }
  std::string html = Element("h2", "Scores") + "\n";
  if (!rows.empty())
    html += Element("div class='scores'", HtmlTable({"Set", "Error rate", "95% interval", "Errors",
                                                     "Sub", "Del", "Ins", "Wrong utterances"},
                                                    rows));
  for (const std::string &note : notes) html += Element("p class='note'", Escaped(note)) + "\n";
  return html;
}

std::string ErrorsSection(const std::vector<ScoredSet> &sets) {
  std::string html;
  for (const auto &[name, errors] : sets) {
    const std::string content = Confusions(errors) + WorstUtterances(errors);
    if (content.empty()) continue;
    html += Element(html.empty() ? "details open" : "details",
                    Element("summary", Isolated(name) + ": " + Rate(errors)) + content) +
            "\n";
  }
  return html.empty() ? "" : Element("h2", "Errors") + "\n" + html;
}

}  // namespace jebena
