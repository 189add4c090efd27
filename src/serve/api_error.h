#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>

#include "io/json_string.h"

namespace jebena {

// The answer to a request that cannot be served. It is no Error, so it passes unchanged through the
// code that reads and decodes audio.
class ApiError : public std::runtime_error {
 public:
  ApiError(int status, const char *code, const std::string &message)
      : std::runtime_error(message), status_(status), code_(code) {}

  int Status() const { return status_; }
  // In the form of OpenAI's API.
  std::string Json() const {
    const char *type = status_ >= 500   ? "server_error"
                       : status_ == 429 ? "rate_limit_error"
                                        : "invalid_request_error";
    return fmt::format(R"({{"error":{{"message":{},"type":"{}","param":null,"code":"{}"}}}})",
                       JsonString(what()), type, code_);
  }

 private:
  int status_;
  const char *code_;
};

}  // namespace jebena
