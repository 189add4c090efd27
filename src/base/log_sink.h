#pragma once

#include <functional>
#include <string>

namespace jebena {

using LogSink = std::function<void(bool is_warning, const std::string &message)>;

// Sends JEBENA_LOG and JEBENA_WARN to the sink, one call at a time; if it is empty, to standard
// error.
void RedirectLog(LogSink sink);

}  // namespace jebena
