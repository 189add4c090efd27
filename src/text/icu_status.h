#pragma once

#include <unicode/errorcode.h>

#include "base/error.h"

namespace jebena {

// ICU's calls take this for their status, and assertSuccess() then throws if one has failed.
class IcuStatus : public icu::ErrorCode {
  void handleFailure() const override { JEBENA_ERROR << "ICU failed: " << errorName() << "."; }
};

}  // namespace jebena
