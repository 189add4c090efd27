#include "serve/service.h"

#include "base/error.h"
#include "serve/api_error.h"

namespace jebena {

std::shared_ptr<const Transcriber> Service::TranscriberFor(
    const std::vector<std::string> &hotwords) const {
  if (hotwords.empty()) return transcriber;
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
