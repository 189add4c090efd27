#pragma once

#include <string>

namespace jebena {

// A length of time for a message: "0.25 s", "12.5 s", "3 min 38 s" or "960 h 4 min".
std::string DurationText(double seconds);

}  // namespace jebena
