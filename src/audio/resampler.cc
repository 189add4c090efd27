#include "audio/resampler.h"

#include <soxr.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"

namespace jebena {
namespace {

void CheckSoxr(soxr_error_t error) {
  if (error != nullptr) JEBENA_ERROR << "Cannot resample the audio: " << error << ".";
}

class SoxrResampler : public Resampler {
 public:
  SoxrResampler(double step, Band band) {
    const soxr_quality_spec_t quality =
        soxr_quality_spec(band == Band::kWide ? SOXR_HQ : SOXR_LQ, 0);
    soxr_error_t error = nullptr;
    soxr_.reset(soxr_create(step, 1, 1, &error, nullptr, &quality, nullptr));
    CheckSoxr(error);
  }

  void Accept(const float *samples, Index count, std::vector<float> *result) override {
    for (size_t num_written = kBlockSize; count > 0 || num_written == kBlockSize;) {
      const Index old_size = Size(*result);
      result->resize(old_size + kBlockSize);
      const float none = 0;  // A null pointer would end the signal.
      size_t num_read = 0;
      CheckSoxr(soxr_process(soxr_.get(), count > 0 ? samples : &none, count, &num_read,
                             result->data() + old_size, kBlockSize, &num_written));
      result->resize(old_size + num_written);
      samples += num_read;
      count -= static_cast<Index>(num_read);
    }
  }

  // soxr rounds the length, so it may leave the last sample 0.
  void Finish(Index count, std::vector<float> *result) override {
    if (count == 0) return;
    result->resize(Size(*result) + count);
    CheckSoxr(
        soxr_process(soxr_.get(), nullptr, 0, nullptr, &*(result->end() - count), count, nullptr));
  }

 private:
  std::unique_ptr<soxr, void (*)(soxr_t)> soxr_{nullptr, soxr_delete};
};

// The weights that make one new sample from the old ones from `first` on.
struct SincTaps {
  Index first = 0;
  std::vector<float> weights;
};

SincTaps MakeSincTaps(Index new_index, double old_rate, double new_rate) {
  const double cutoff = 0.495 * std::min(old_rate, new_rate), reach = 3 / cutoff;
  const double time = static_cast<double>(new_index) / new_rate;
  SincTaps taps;
  taps.first = static_cast<Index>(std::ceil((time - reach) * old_rate));
  const auto last = static_cast<Index>(std::floor((time + reach) * old_rate));
  for (Index i = taps.first; i <= last; ++i) {
    const double angle = 2 * M_PI * cutoff * (static_cast<double>(i) / old_rate - time);
    const double sinc = angle == 0 ? 1 : std::sin(angle) / angle;
    taps.weights.push_back(
        static_cast<float>(cutoff / old_rate * sinc * (1 + std::cos(angle / 6))));
  }
  return taps;
}

// The two grids of samples coincide once a period, so one period's taps serve throughout.
class SincResampler : public Resampler {
 public:
  SincResampler(int old_rate, int new_rate)
      : old_rate_(old_rate),
        new_rate_(new_rate),
        old_period_(old_rate / std::gcd(old_rate, new_rate)),
        new_period_(new_rate / std::gcd(old_rate, new_rate)) {}

  void Accept(const float *samples, Index count, std::vector<float> *result) override {
    kept_.insert(kept_.end(), samples, samples + count);
    while (NextBegin() + Size(NextTaps().weights) <= Size(kept_)) Emit(result);
    const Index num_consumed = std::clamp<Index>(NextBegin(), 0, Size(kept_));
    kept_.erase(kept_.begin(), kept_.begin() + num_consumed);
    num_dropped_ += num_consumed;
  }

  void Finish(Index count, std::vector<float> *result) override {
    for (Index i = 0; i < count; ++i) Emit(result);
  }

 private:
  const SincTaps &NextTaps() {
    const Index phase = next_ % new_period_;
    if (phase == Size(phases_)) phases_.push_back(MakeSincTaps(phase, old_rate_, new_rate_));
    return phases_[phase];
  }

  // In kept_.
  Index NextBegin() { return NextTaps().first + next_ / new_period_ * old_period_ - num_dropped_; }

  void Emit(std::vector<float> *result) {
    const Index begin = NextBegin();
    const std::vector<float> &weights = NextTaps().weights;
    const Index end = std::min(begin + Size(weights), Size(kept_));
    float sum = 0;
    for (Index i = std::max<Index>(begin, 0); i < end; ++i) sum += weights[i - begin] * kept_[i];
    result->push_back(sum);
    ++next_;
  }

  int old_rate_, new_rate_;
  Index old_period_, new_period_;
  std::vector<SincTaps> phases_;
  std::vector<float> kept_;
  Index num_dropped_ = 0, next_ = 0;
};

}  // namespace

std::unique_ptr<Resampler> Resampler::Soxr(double step, Band band) {
  return std::make_unique<SoxrResampler>(step, band);
}

std::unique_ptr<Resampler> Resampler::LikeKaldi(int old_rate, int new_rate) {
  return std::make_unique<SincResampler>(old_rate, new_rate);
}

}  // namespace jebena
