#include "serve/service.h"

#include "base/error.h"
#include "serve/api_error.h"

namespace jebena {

std::shared_ptr<const Transcriber> Service::TranscriberFor(
    const std::vector<std::string> &hotwords) const {
  if (hotwords.empty()) return transcriber;
  // Each such request would read them again, and hold a copy.
  const SearchOptions &search = options.recognizer.search;
  if (!search.lm.empty() || !search.graph.empty() || !search.rescore_lm.empty())
    throw ApiError(400, "invalid_hotwords",
                   "A server with a language model or graph takes hotwords only from --hotwords.");
  try {
    return std::make_shared<const Transcriber>(*transcriber, hotwords);
  } catch (const MachineError &) {
    throw;
  } catch (const Error &error) {
    throw ApiError(400, "invalid_hotwords", error.what());
  }
}

Place::Place(std::atomic<int> *num_taken, int limit, const char *what) : num_taken_(num_taken) {
  int count = *num_taken;
  do {
    if (count >= limit)
      throw ApiError(
          429, "busy",
          fmt::format("The server has {0} {1}, its --max-{1}. Try again soon.", limit, what));
  } while (!num_taken->compare_exchange_weak(count, count + 1));
}

}  // namespace jebena
