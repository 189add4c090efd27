#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

// Pieces of HTML. Text from files passes through Escaped, Isolated or ColourKey; the other
// functions take HTML.

namespace jebena {

// Safe as an element's text or a quoted attribute. Control characters and bytes that are not UTF-8
// become U+FFFD.
std::string Escaped(std::string_view text);

// `tag` may go on with attributes, as in "p class='note'".
std::string Element(const std::string &tag, const std::string &content);

// Escaped, and so that right-to-left text does not reorder what stands around it.
std::string Isolated(std::string_view text);

// A paragraph in fainter type.
std::string Note(const std::string &content);

// A part that the reader can fold and unfold.
std::string Details(const std::string &summary, const std::string &content, bool is_open);

// The style of the curve or experiment in that place. Once the colours run out, lines are dashed.
std::string ColourClass(Index place);
// The text `name`, after a sample of that style.
std::string ColourKey(Index place, std::string_view name);

using TableRows = std::vector<std::vector<std::string>>;

// A row of one cell is the heading of those below it. The table scrolls sideways where the window
// is too narrow for it.
std::string HtmlTable(const std::string &css_class, const std::vector<std::string> &header,
                      const TableRows &rows);

// As in 1,234,567, for a count.
std::string WithCommas(Index count);

// A whole document with the report's style sheet. It forbids the browser to load or run anything.
std::string HtmlPage(const std::string &title, const std::string &body);

}  // namespace jebena
