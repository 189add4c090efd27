#include "report/settings_section.h"

#include <algorithm>
#include <optional>
#include <set>

#include "base/counted.h"
#include "report/html.h"

namespace jebena {
namespace {

constexpr char kUnknown[] = "–";

// Nothing if it was not recorded or does not apply.
std::optional<std::string> ValueIn(const Experiment &experiment, const Setting &wanted) {
  std::optional<std::string> value;
  for (const Setting &setting : experiment.settings) {
    if (setting.file != wanted.file) continue;
    if (setting.name == wanted.name) return setting.value;
    if (!wanted.file.empty()) value = "(default)";
  }
  return value;
}

// Each name once, with those of training before those of decoding.
std::vector<Setting> AllSettings(const std::vector<Experiment> &experiments) {
  std::vector<Setting> all;
  std::set<std::pair<std::string, std::string>> seen;
  for (const Experiment &experiment : experiments) {
    for (const Setting &setting : experiment.settings) {
      if (!setting.name.empty() && seen.emplace(setting.file, setting.name).second)
        all.push_back(setting);
    }
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const Setting &a, const Setting &b) { return a.file < b.file; });
  return all;
}

std::string SettingsTable(const std::vector<std::string> &header, const TableRows &rows) {
  const bool has_gaps = std::any_of(rows.begin(), rows.end(), [](const auto &row) {
    return std::find(row.begin(), row.end(), kUnknown) != row.end();
  });
  return HtmlTable("settings", header, rows) +
         (has_gaps ? Note("A dash marks a setting that does not apply or was not recorded.") : "");
}

}  // namespace

std::string SettingsSection(const std::vector<Experiment> &experiments) {
  const bool compares = Size(experiments) > 1;
  TableRows differing, others;

  for (const Setting &setting : AllSettings(experiments)) {
    std::vector<std::string> row{Isolated(setting.name)};
    if (!setting.file.empty())
      row[0] += " " + Element("span class='note'", "in " + Isolated(setting.file));
    std::set<std::string> values;
    for (const Experiment &experiment : experiments) {
      const std::optional<std::string> value = ValueIn(experiment, setting);
      row.push_back(value ? Isolated(*value) : kUnknown);
      if (value) values.insert(*value);
    }
    (values.size() > 1 ? differing : others).push_back(std::move(row));
  }
  if (differing.empty() && others.empty()) return "";

  std::vector<std::string> header{"Setting"};
  for (Index i = 0; i < Size(experiments); ++i)
    header.push_back(compares ? ColourKey(i, experiments[i].name) : "Value");
  std::string html = Element("h2", compares ? "Settings that differ" : "Settings") + "\n";
  if (!differing.empty()) html += SettingsTable(header, differing);
  if (compares && differing.empty()) html += Note("No recorded setting differs.");
  if (!others.empty())
    html += Details(Counted(Size(others), compares ? "other setting" : "setting"),
                    SettingsTable(header, others), /*is_open=*/false);

  return html;
}

}  // namespace jebena
