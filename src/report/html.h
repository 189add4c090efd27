#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

// Pieces of HTML. Text from files passes through Escaped; the other functions take HTML.

namespace jebena {

// Safe as an element's text or a quoted attribute. Control characters and bytes that are not UTF-8
// become U+FFFD.
std::string Escaped(std::string_view text);

// `tag` may go on with attributes, as in "p class='note'".
std::string Element(const std::string &tag, const std::string &content);

// It scrolls sideways where the window is too narrow for it.
std::string HtmlTable(const std::vector<std::string> &header,
                      const std::vector<std::vector<std::string>> &rows);

// As in 1,234,567, for a count.
std::string WithCommas(Index count);

// A whole document with the report's style sheet. It forbids the browser to load or run anything.
std::string HtmlPage(const std::string &title, const std::string &body);

}  // namespace jebena
