#include "data/paged_wave.h"

#include <algorithm>
#include <cstdint>

#include "base/error.h"

namespace jebena {
namespace {

constexpr Index kInt16PerPage = PageFile::kPageSize / sizeof(std::int16_t);
constexpr Index kFloatsPerPage = PageFile::kPageSize / sizeof(float);

std::int16_t ToInt16(float value) {
  return static_cast<std::int16_t>(std::clamp(value * kInt16Scale, -kInt16Scale, kInt16Scale - 1));
}

float FromInt16(std::int16_t value) { return static_cast<float>(value) / kInt16Scale; }

}  // namespace

Index PageFile::BytesInUse() const {
  const std::lock_guard lock(mutex_);
  return (num_pages_ - Size(released_)) * kPageSize;
}

Index PageFile::Store(const void *bytes, Index size) {
  std::unique_lock lock(mutex_);
  if (released_.empty()) released_.push_back(num_pages_++);
  const Index page = released_.back();
  released_.pop_back();
  lock.unlock();
  try {
    file_.Write(page * kPageSize, std::string_view(static_cast<const char *>(bytes), size));
  } catch (const Error &) {
    Release(page);
    throw;
  }
  return page;
}

void PageFile::Load(Index page, void *bytes, Index size) const {
  file_.Read(page * kPageSize, size, static_cast<char *>(bytes));
}

void PageFile::Release(Index page) {
  const std::lock_guard lock(mutex_);
  released_.push_back(page);
}

PagedWave::PagedWave(PageFile *file, int sample_rate, Index num_channels)
    : file_(file), sample_rate_(sample_rate), num_channels_(num_channels) {}

PagedWave::~PagedWave() {
  for (const Page &page : pages_) file_->Release(page.place);
}

void PagedWave::Append(const Wave &block) {
  JEBENA_CHECK_EQ(block.NumChannels(), num_channels_);
  for (Index t = 0; t < block.NumSamples(); ++t) {
    for (Index channel = 0; channel < num_channels_; ++channel)
      pending_.push_back(block.samples(channel, t));
    if (Size(pending_) >= kInt16PerPage) StorePage();
  }
}

void PagedWave::Finish() {
  while (!pending_.empty()) StorePage();
  pending_.shrink_to_fit();
}

void PagedWave::StorePage() {
  std::vector<std::int16_t> rounded;
  const Index most = std::min(Size(pending_), kInt16PerPage);
  for (Index i = 0; i < most && FromInt16(ToInt16(pending_[i])) == pending_[i]; ++i)
    rounded.push_back(ToInt16(pending_[i]));
  const bool is_int16 = Size(rounded) == most;
  const Index count = is_int16 ? most : std::min(most, kFloatsPerPage);
  const Index place =
      is_int16 ? file_->Store(rounded.data(), 2 * count) : file_->Store(pending_.data(), 4 * count);
  pages_.push_back({place, num_stored_, count, is_int16});
  num_stored_ += count;
  pending_.erase(pending_.begin(), pending_.begin() + count);
}

std::vector<float> PagedWave::Load(const Page &page) const {
  std::vector<float> values(page.num_values);
  if (page.is_int16) {
    std::vector<std::int16_t> rounded(page.num_values);
    file_->Load(page.place, rounded.data(), 2 * page.num_values);
    std::transform(rounded.begin(), rounded.end(), values.begin(), FromInt16);
  } else {
    file_->Load(page.place, values.data(), 4 * page.num_values);
  }
  return values;
}

Wave PagedWave::Read(Index begin, Index end) const {
  end = std::clamp<Index>(end, 0, NumSamples());
  begin = std::clamp<Index>(begin, 0, end);
  Wave wave{sample_rate_, Matrix(num_channels_, end - begin)};
  const Index first = begin * num_channels_, last = end * num_channels_;
  auto page = std::partition_point(pages_.begin(), pages_.end(), [&](const Page &earlier) {
    return earlier.first_value + earlier.num_values <= first;
  });
  Index channel = 0, t = 0;
  for (Index i = first; i < last; ++page) {
    const std::vector<float> values = Load(*page);
    for (; i < std::min(last, page->first_value + page->num_values); ++i) {
      wave.samples(channel, t) = values[i - page->first_value];
      if (++channel < num_channels_) continue;
      channel = 0;
      ++t;
    }
  }
  return wave;
}

}  // namespace jebena
