#include "data/import/manifest.h"

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

// An error that has its place already.
class RowError : public Error {
 public:
  using Error::Error;
};

}  // namespace

void Manifest::TryRow(const std::string &where, const std::function<void()> &action) {
  try {
    action();
  } catch (const MachineError &) {
    throw;
  } catch (const RowError &) {
    throw;
  } catch (const Error &error) {
    const std::string message =
        StartsWith(error.what(), where + ":") ? error.what() : where + ": " + error.what();
    if (!skips_bad_rows_) throw RowError(message + " (--skip-bad-rows leaves such rows out.)");
    JEBENA_WARN << "Skipping " << message;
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

std::string FirstFew(const std::vector<std::string> &items) {
  const Index count = std::min<Index>(Size(items), 10);
  return Join({items.begin(), items.begin() + count}, ", ") +
         (count < Size(items) ? " and " + NumberToText(Size(items) - count) + " more" : "");
}

}  // namespace jebena
