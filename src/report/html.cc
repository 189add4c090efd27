#include "report/html.h"

#include "base/strings.h"

namespace jebena {
namespace {

constexpr char kHead[] = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #fff; --ink: #1d232a; --faint: #5c6670; --rule: #dde1e5;
  --sub: #ffe9b0; --del: #ffd6d6; --ins: #d3e8ff;
  --c0: #0b6bb5; --c1: #d35400; --c2: #0a8a62; --c3: #a0459b; --c4: #77700a; --c5: #444c55; }
@media (prefers-color-scheme: dark) {
  :root { --page: #15181c; --ink: #e4e7ea; --faint: #9aa4ae; --rule: #343b43;
    --sub: #5a4710; --del: #642a2a; --ins: #1d4269;
    --c0: #5cb0f2; --c1: #ff9a52; --c2: #45cfa2; --c3: #dc8fd7; --c4: #cfc655; --c5: #c3cad1; }
}
body { max-width: 76rem; margin: 0 auto; padding: 1rem; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 1.8rem 0 .6rem; font-size: 1.25rem; }
h3 { margin: 1.2rem 0 .4rem; font-size: 1rem; }
.note, dt { color: var(--faint); }
.note { margin: .3rem 0; }
dl { display: flex; flex-wrap: wrap; gap: .6rem 2rem; }
dd { margin: 0; font-size: 1.1rem; }
/* A shadow at the right edge tells of more columns. A cover that scrolls hides it at the end. */
.scroll { overflow-x: auto;
  background: linear-gradient(to left, var(--page) 60%, transparent) right / 2rem 100%
    no-repeat local,
    linear-gradient(to left, #8888, transparent) right / .7rem 100% no-repeat; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th, td { padding: .2rem .6rem; border-bottom: 1px solid var(--rule); text-align: right; }
th:first-child, td:first-child { padding-left: 0; text-align: left; }
th { vertical-align: bottom; }
th.group { padding-top: .7rem; }
.figures td:first-child { min-width: 7rem; }
.figures td + td { white-space: nowrap; }
.figures td .note { display: block; margin: 0; font-size: .9em; }
@media (max-width: 40rem) { table { font-size: .87rem; } th, td { padding: .2rem .4rem; } }
.settings th, .settings td { text-align: left; vertical-align: top; }
.settings td + td { max-width: 22rem; overflow-wrap: break-word; }
.settings td:first-child > bdi { white-space: nowrap; }
.charts, .confusions { display: grid; gap: 0 2.5rem; }
.charts { margin-top: 1rem;
  grid-template-columns: repeat(auto-fill, minmax(min(100%, 23rem), 1fr)); }
.charts.wide { grid-template-columns: repeat(auto-fill, minmax(min(100%, 30rem), 1fr)); }
.confusions { grid-template-columns: repeat(auto-fill, minmax(min(100%, 19rem), 1fr)); }
.confusions table { width: 100%; margin-bottom: .8rem; }
.confusions td:first-child { overflow-wrap: anywhere; }
figure { margin: 0 0 1.2rem; break-inside: avoid; }
figcaption b { margin-right: .6rem; }
.key i { display: inline-block; width: .9rem; margin-right: .35rem; border-top: 4px solid;
  vertical-align: middle; }
.key .dashed { border-top-style: dotted; }
figure .legend { padding-left: 3.6rem; font-size: .9rem; }
.legend .key { display: inline-block; margin-right: .6rem; }
.plot { padding: .8rem 1.2rem 2.4rem 3.6rem; }
svg { display: block; overflow: visible; }
svg text { fill: var(--faint); font-size: 12px; }
svg line { stroke: var(--rule); }
svg .resumed { stroke: var(--faint); stroke-dasharray: 3 4; }
svg path { fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linejoin: round;
  vector-effect: non-scaling-stroke; }
svg .dashed path { stroke-dasharray: 4 3; }
svg circle { fill: currentColor; }
svg .final { fill: none; stroke: currentColor; stroke-width: 2; }
.c0 { color: var(--c0); } .c1 { color: var(--c1); } .c2 { color: var(--c2); }
.c3 { color: var(--c3); } .c4 { color: var(--c4); } .c5 { color: var(--c5); }
details { margin-top: 1rem; padding-top: .6rem; border-top: 1px solid var(--rule); }
h2 + details { margin-top: 0; padding-top: 0; border: 0; }
summary { cursor: pointer; font-size: 1.1rem; font-weight: bold; }
.aligned { display: flex; flex-wrap: wrap; gap: .4rem .15rem; width: fit-content;
  margin-bottom: .9rem; }
.aligned > * { padding: 0 .2rem; text-align: center; }
.aligned > * > * { display: block; }
.sub, .del, .ins { padding: 0 .2rem; border-radius: 3px; color: var(--ink); }
.sub { background: var(--sub); } .del { background: var(--del); } .ins { background: var(--ins); }
</style>
)";

const char *EntityFor(char c) {
  switch (c) {
    case '&':
      return "&amp;";
    case '<':
      return "&lt;";
    case '>':
      return "&gt;";
    case '"':
      return "&quot;";
    case '\'':
      return "&#39;";
    default:
      return nullptr;
  }
}

std::string Row(const std::string &cell_tag, const std::vector<std::string> &cells) {
  std::string row;
  for (const std::string &cell : cells) row += Element(cell_tag, cell);
  return Element("tr", row) + "\n";
}

}  // namespace

std::string Escaped(std::string_view text) {
  std::string html;
  while (!text.empty()) {
    const int length = Utf8Length(text);
    const auto first = static_cast<unsigned char>(text[0]);
    if (length == 0 || first < ' ' || first == 0x7f) {
      html += "\uFFFD";
    } else if (const char *entity = EntityFor(text[0])) {
      html += entity;
    } else {
      html += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return html;
}

std::string Element(const std::string &tag, const std::string &content) {
  return "<" + tag + ">" + content + "</" + tag.substr(0, tag.find(' ')) + ">";
}

std::string Isolated(std::string_view text) { return Element("bdi", Escaped(text)); }

std::string Note(const std::string &content) { return Element("p class='note'", content) + "\n"; }

std::string Details(const std::string &summary, const std::string &content, bool is_open) {
  return Element(is_open ? "details open" : "details", Element("summary", summary) + content) +
         "\n";
}

std::string ColourClass(Index place) {
  constexpr Index kNumColours = 6;
  return "c" + std::to_string(place % kNumColours) +
         (place / kNumColours % 2 == 1 ? " dashed" : "");
}

std::string ColourKey(Index place, std::string_view name) {
  return Element("bdi class='key'",
                 Element("i class='" + ColourClass(place) + "'", "") + Escaped(name));
}

std::string HtmlTable(const std::string &css_class, const std::vector<std::string> &header,
                      const TableRows &rows) {
  const std::string heading_tag =
      "th class='group' colspan='" + std::to_string(header.size()) + "'";
  std::string table = Row("th", header);
  for (const std::vector<std::string> &row : rows)
    table += Row(row.size() == 1 ? heading_tag : "td", row);
  return Element("div class='scroll'", Element("table class='" + css_class + "'", table)) + "\n";
}

std::string WithCommas(Index count) {
  std::string text = std::to_string(count);
  for (Index i = Size(text) - 3; i > 0; i -= 3) text.insert(i, ",");
  return text;
}

std::string HtmlPage(const std::string &title, const std::string &body) {
  return kHead + Element("title", title) + "\n</head>\n" + Element("body", "\n" + body) +
         "\n</html>\n";
}

}  // namespace jebena
