#pragma once

#include <string>

#include "model/network.h"

// The option --freeze: parts of a network, with commas between. A part is a parameter's name, or
// its beginning up to a dot, and may hold the shell's wildcards.

namespace jebena {

bool IsFrozen(const std::string &freeze, const std::string &parameter_name);

// The parameters of those parts take no gradient from now on, so they are not among
// TrainedParameters(), and the backward pass stops where nothing is left to train. Throws if a part
// has no parameter, or if all are frozen.
void FreezeParameters(const std::string &freeze, const Network &network);

}  // namespace jebena
