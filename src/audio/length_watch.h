#pragma once

#include <functional>

namespace jebena {

// Told of a recording's length so far, and of its LengthLimit::Weight. It may stop the work by
// throwing something other than an Error.
using LengthWatch = std::function<void(double seconds, double weight)>;

}  // namespace jebena
