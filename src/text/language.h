#pragma once

#include <string>

namespace jebena {

// The ISO 639 language of a code such as "tr", "tur" or "tr-TR", in its shortest form. Empty for an
// empty code. Throws, naming --language, if ICU does not know it.
std::string LanguageOfCode(const std::string &code);

}  // namespace jebena
