#pragma once

#include <string>

#include "serve/serve_options.h"

namespace jebena {

// Serves the model until SIGTERM, SIGINT or SIGHUP, and then lets what is under way finish.
void Serve(const std::string &model_path, const ServeOptions &options);

}  // namespace jebena
