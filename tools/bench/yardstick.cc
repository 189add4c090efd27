#include "yardstick.h"

#include <dnnl.h>
#include <omp.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

#include "base/error.h"
#include "base/parallel.h"

namespace jebena {
namespace {

constexpr Index kSide = 2048;

double BestRate(const std::function<dnnl_status_t()> &multiply) {
  omp_set_num_threads(NumThreads());
  double best = 0;
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    const dnnl_status_t status = multiply();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    JEBENA_CHECK(status == dnnl_success) << "oneDNN's status is " << status << ".";
    best = std::max(best, 2e-9 * kSide * kSide * kSide / elapsed.count());
  }
  return best;
}

}  // namespace

double MeasureLargeGemmRate() {
  std::vector<float> a(kSide * kSide, 0.5f), b(a), c(a);
  return BestRate([&] {
    return dnnl_sgemm('N', 'T', kSide, kSide, kSide, 1, a.data(), kSide, b.data(), kSide, 0,
                      c.data(), kSide);
  });
}

double MeasureLargeInt8GemmRate() {
  const std::vector<std::uint8_t> a(kSide * kSide, 3);
  const std::vector<std::int8_t> b(kSide * kSide, 5);
  std::vector<std::int32_t> c(kSide * kSide);
  const std::int32_t offset = 0;
  return BestRate([&] {
    return dnnl_gemm_u8s8s32('N', 'T', 'F', kSide, kSide, kSide, 1, a.data(), kSide, 0, b.data(),
                             kSide, 0, 0, c.data(), kSide, &offset);
  });
}

}  // namespace jebena
