#include "train/feed/parallel_load.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <iterator>

#include "base/parallel.h"

namespace jebena {
namespace {

void AppendBatch(Batch more, Batch *batch) {
  const auto append = [&](auto member) {
    std::move((more.*member).begin(), (more.*member).end(), std::back_inserter(batch->*member));
  };
  append(&Batch::ids);
  append(&Batch::texts);
  append(&Batch::features);
  append(&Batch::deferred);
  append(&Batch::transcripts);
  append(&Batch::spellings);
  append(&Batch::teacher_targets);
  append(&Batch::faults);
  batch->seconds += more.seconds;
  batch->num_skipped += more.num_skipped;
}

}  // namespace

Batch LoadInParallel(const Corpus &corpus, const std::vector<Index> &planned,
                     std::optional<Index> step, const DeviceTraits &device) {
  const Index count = Size(planned);
  std::vector<Batch> loaded(count);
  std::vector<std::exception_ptr> errors(count);
  // Utterances differ in cost, so each thread takes the next. None is begun after an error, which
  // for a silent command may take minutes to come.
  std::atomic<Index> next{0};
  ParallelFor(std::min(count, kMaxLoadingThreads), 1, [&](Index /*begin*/, Index /*end*/) {
    for (Index u = next++; u < count; u = next++) {
      try {
        loaded[u] = corpus.Load({planned[u]}, step, device);
      } catch (...) {
        errors[u] = std::current_exception();
        next = count;
      }
    }
  });
  Batch batch;
  for (Index u = 0; u < count; ++u) {
    if (errors[u]) std::rethrow_exception(errors[u]);
    AppendBatch(std::move(loaded[u]), &batch);
  }
  return batch;
}

}  // namespace jebena
