#include "text/language.h"

#include <unicode/locid.h>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {

std::string LanguageOfCode(const std::string &code) {
  if (code.empty()) return "";
  std::string language = icu::Locale::createCanonical(code.c_str()).getLanguage();
  for (const char *const *known = icu::Locale::getISOLanguages(); *known != nullptr; ++known)
    if (language == *known) return language;
  JEBENA_ERROR << "--language is " << Quoted(code) << ", which is no known code of a language. "
               << "Give one such as tr or pt-BR, or leave it out for the general rules.";
}

}  // namespace jebena
