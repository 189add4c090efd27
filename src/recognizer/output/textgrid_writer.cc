#include "recognizer/output/textgrid_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/index.h"

namespace jebena {
namespace {

// Times are whole milliseconds, so that each interval begins exactly where the last one ends.
struct PraatTier {
  void AddUntil(Index time, const std::string &text) {
    if (time <= end) return;
    std::string quoted;
    for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
    intervals += fmt::format(
        "        intervals [{}]:\n            xmin = {}\n            xmax = {}\n"
        "            text = \"{}\"\n",
        ++size, static_cast<double>(end) / 1000, static_cast<double>(time) / 1000, quoted);
    end = time;
  }

  std::string intervals;
  Index size = 0, end = 0;
};

Index Milliseconds(double seconds) { return std::llround(seconds * 1000); }

}  // namespace

std::string TextGridOf(const std::vector<Passage> &passages, double seconds) {
  std::vector<PraatTier> tiers(1);
  Index end = std::max<Index>(Milliseconds(seconds), 1);
  for (const Passage &passage : passages) {
    auto tier = std::find_if(tiers.begin(), tiers.end(), [&](const PraatTier &some) {
      return some.end <= Milliseconds(passage.start);
    });
    if (tier == tiers.end()) tier = tiers.emplace(tiers.end());
    for (const Word &word : passage.words) {
      tier->AddUntil(Milliseconds(word.start), "");
      tier->AddUntil(Milliseconds(word.end), word.text);
    }
    end = std::max(end, tier->end);
  }
  const double xmax = static_cast<double>(end) / 1000;
  std::string text = fmt::format(
      "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\nxmin = 0\nxmax = {}\n"
      "tiers? <exists>\nsize = {}\nitem []:\n",
      xmax, tiers.size());
  for (Index i = 0; i < Size(tiers); ++i) {
    tiers[i].AddUntil(end, "");
    text += fmt::format(
        "    item [{}]:\n        class = \"IntervalTier\"\n        name = \"{}words\"\n"
        "        xmin = 0\n        xmax = {}\n        intervals: size = {}\n{}",
        i + 1, i == 0 ? "" : fmt::format("{} - ", i + 1), xmax, tiers[i].size, tiers[i].intervals);
  }
  return text;
}

}  // namespace jebena
