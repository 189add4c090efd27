#pragma once

#include "serve/exchange.h"
#include "serve/service.h"

namespace jebena {

// Turns the request into a WebSocket in sherpa-onnx's streaming protocol, and serves it to its end.
// The client sends float32 samples in binary messages, and then the text "Done". The server sends
// StreamMessages, and then "Done!". Throws if it refuses the request, or the connection breaks.
void ServeStream(Service *service, Exchange *exchange);

}  // namespace jebena
