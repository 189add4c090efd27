#include "device/rounded_copies.h"

#include <map>
#include <mutex>
#include <utility>

#include "device/matrix_kernels.h"
#include "device/profile.h"
#include "device/slab.h"

namespace jebena {
namespace {

// Threads that predict memory have devices, and so copies, of their own.
struct CopyDirectory {
  std::mutex mutex;
  std::map<std::pair<const Device *, const float *>, SpanToRound> copies;
};

// Never freed, since a static model may outlive it.
CopyDirectory &TheCopyDirectory() {
  static CopyDirectory *const directory = new CopyDirectory;
  return *directory;
}

}  // namespace

RoundedCopies::RoundedCopies(Device &device, const std::vector<FloatSpan> &weights)
    : device_(device) {
  if (device.ActivationType() != ElementType::kBfloat16) return;
  const OpScope scope("RoundedCopies");
  const auto aligned = [](Index count) { return RoundUp(count, Slab::kAlignment / 2); };
  Index total = 0;
  for (const FloatSpan &weight : weights) {
    if (weight.count == 0 || Find(device, weight.values) != nullptr) continue;
    weights_.push_back(weight);
    total += aligned(weight.count);
  }
  memory_ = device.Allocate(total * sizeof(Bfloat16));
  std::vector<SpanToRound> spans;
  auto *next = static_cast<Bfloat16 *>(memory_.get());
  for (const FloatSpan &weight : weights_) {
    spans.push_back({weight.values, next, weight.count});
    next += aligned(weight.count);
  }
  RoundSpans(device, spans);
  const std::lock_guard lock(TheCopyDirectory().mutex);
  for (const SpanToRound &span : spans) TheCopyDirectory().copies[{&device, span.from}] = span;
}

RoundedCopies::~RoundedCopies() {
  const std::lock_guard lock(TheCopyDirectory().mutex);
  for (const FloatSpan &weight : weights_)
    TheCopyDirectory().copies.erase({&device_, weight.values});
}

Bfloat16 *RoundedCopies::Find(const Device &device, const void *element) {
  const auto *address = static_cast<const float *>(element);
  const std::lock_guard lock(TheCopyDirectory().mutex);
  const auto &copies = TheCopyDirectory().copies;
  auto entry = copies.upper_bound({&device, address});
  if (entry == copies.begin() || (--entry)->first.first != &device) return nullptr;
  const SpanToRound &span = entry->second;
  return address - span.from < span.count ? span.to + (address - span.from) : nullptr;
}

}  // namespace jebena
