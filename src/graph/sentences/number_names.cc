#include "graph/sentences/number_names.h"

#include <unicode/rbnf.h>

#include <vector>

#include "text/icu_status.h"
#include "text/prose.h"

namespace jebena {

struct NumberNames::Rules {
  Rules(const std::string &language, UErrorCode &status)
      : format(icu::URBNF_SPELLOUT, icu::Locale::createCanonical(language.c_str()), status) {}

  icu::RuleBasedNumberFormat format;
  std::vector<icu::UnicodeString> names;
};

NumberNames::NumberNames(const std::string &language) {
  IcuStatus status;
  rules_ = std::make_unique<Rules>(language, status);
  for (int i = 0; status.isSuccess() != 0 && i < rules_->format.getNumberOfRuleSetNames(); ++i) {
    const icu::UnicodeString name = rules_->format.getRuleSetName(i);
    if (name.indexOf(icu::UnicodeString(u"ordinal")) < 0) rules_->names.push_back(name);
  }
}

NumberNames::~NumberNames() = default;

std::set<std::string> NumberNames::Of(Index number) const {
  std::set<std::string> written, spoken;
  for (const icu::UnicodeString &name : rules_->names) {
    IcuStatus status;
    icu::UnicodeString text;
    icu::FieldPosition position;
    rules_->format.format(std::int64_t{number}, name, text, position, status);
    std::string bytes;
    text.findAndReplace(u"\u00ad", u"").findAndReplace(u"-", u" ").toUTF8String(bytes);
    if (!bytes.empty() && written.insert(bytes).second) spoken.insert(AsSpoken(bytes));
  }
  return spoken;
}

}  // namespace jebena
