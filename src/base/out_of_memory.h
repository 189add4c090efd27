#pragma once

#include "base/error.h"

namespace jebena {

// A device has too little memory left. Whoever reports it adds the remedy, since that depends on
// the work.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace jebena
