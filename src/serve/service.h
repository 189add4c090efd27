#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "serve/metrics.h"
#include "serve/serve_options.h"

namespace jebena {

// What all requests share.
struct Service {
  const ServeOptions &options;
  std::shared_ptr<const Transcriber> transcriber;
  Metrics metrics{};

  // For one request and its hotwords, if any. Throws an ApiError if they cannot be used.
  std::shared_ptr<const Transcriber> TranscriberFor(const std::vector<std::string> &hotwords) const;
};

// One of a limited number of places, for as long as it exists.
class Place {
 public:
  // Throws an ApiError if none is free. `what` is "uploads" or "streams".
  Place(std::atomic<int> *num_taken, int limit, const char *what);
  ~Place() { --*num_taken_; }
  Place(const Place &) = delete;
  Place &operator=(const Place &) = delete;

 private:
  std::atomic<int> *num_taken_;
};

}  // namespace jebena
