#include "interop/corpus/manifest.h"

#include "base/error.h"

namespace jebena {

void Manifest::TryRow(const std::string &where, const std::function<void()> &action) {
  try {
    action();
  } catch (const Error &error) {
    if (!skips_bad_rows_)
      JEBENA_ERROR << where << ": " << error.what() << " (--skip-bad-rows leaves such rows out.)";
    JEBENA_WARN << "Skipping " << where << ": " << error.what();
    ++num_skipped_;
  }
}

Segment CheckedSegment(double start, double end, int channel) {
  const Segment segment{start, end, channel};
  // As it will be written, too.
  if (!segment.HasValidTimes() || !Segment::Parse(segment.ToText()))
    JEBENA_ERROR << "The utterance would run from " << start << " to " << end
                 << " s. It must start at 0 or later, and end after that.";
  return segment;
}

}  // namespace jebena
