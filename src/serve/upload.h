#pragma once

#include "serve/exchange.h"
#include "serve/service.h"

namespace jebena {

// Answers POST /v1/audio/transcriptions, or throws before it has sent anything.
void ServeUpload(Service *service, Exchange *exchange);

}  // namespace jebena
