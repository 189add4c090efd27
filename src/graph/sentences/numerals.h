#pragma once

#include <string>
#include <vector>

#include "graph/grammar.h"
#include "graph/sentences/number_names.h"

// One model writes "25" where another writes "twenty five", and a grammar may have either.

namespace jebena {

// Whether it is all digits.
bool IsAllDigits(std::string_view word);

// The ways to say a word that is a numeral, also digit by digit; otherwise none.
std::vector<std::vector<std::string>> NumeralInWords(const std::string &word,
                                                     const NumberNames &names);

// Adds paths that read each numeral in words, and the words for each number up to 1000, or for a
// round hundred up to 10000, as its numeral. They write what the grammar did, and their inputs are
// numbered after its own.
Grammar WithBothKindsOfNumber(Grammar grammar, const NumberNames &names);

}  // namespace jebena
