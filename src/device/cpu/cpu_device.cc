#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "base/error.h"
#include "base/parallel.h"
#include "device/cpu/cpu_gemm.h"
#include "device/cpu/cpu_linear.h"
#include "device/cpu/packed_linear.h"
#include "device/cpu/vector_set.h"
#include "device/device.h"
#include "device/profile.h"

namespace jebena {
namespace {

// Waking a thread costs about as much as this many elements of a cheap kernel.
constexpr Index kElementsPerThread = 8192;
constexpr Index kBytesPerThread = 1 << 17;

struct Reservation {
  void *memory;
  Index bytes;
};

// Address space for the machine's or container's memory. Pages are only taken when first written,
// and are then reused without the page faults that malloc's large blocks cost on every step.
Reservation ReserveAddressSpace() {
  Index bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  for (const char *path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (Index limit = 0; std::ifstream(path) >> limit) bytes = std::min(bytes, limit);
  }
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    bytes = std::min<Index>(bytes, limit.rlim_cur / 2);  // The rest is for stacks and the heap.
  for (; bytes >= 1 << 20; bytes /= 2) {
    void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) continue;
    madvise(memory, bytes, MADV_HUGEPAGE);  // Only a hint.
    return {memory, bytes};
  }
  JEBENA_ERROR << "Out of memory: no address space can be reserved. Raise `ulimit -v`.";
}

class Cpu : public Device {
 public:
  Cpu(Reservation reservation, ElementType product_type)
      : Device(reservation.memory, reservation.bytes,
               {/*is_gpu=*/false, ElementType::kFloat32, product_type}) {}

  std::string Name() const override {
    return std::string("CPU (") + VectorSetName(CurrentVectorSet()) +
           (ProductType() == ElementType::kBfloat16 ? ", bf16)" : ")");
  }
  bool IsHost() const override { return true; }

  void Upload(void *to, const void *from, Index bytes) override { Copy(to, from, bytes); }
  void Download(void *to, const void *from, Index bytes) override { Copy(to, from, bytes); }

  void Copy(void *to, const void *from, Index bytes) override {
    ParallelFor(bytes, kBytesPerThread, [&](Index begin, Index end) {
      std::memcpy(static_cast<char *>(to) + begin, static_cast<const char *>(from) + begin,
                  end - begin);
    });
  }

  void Clear(void *memory, Index bytes) override {
    ParallelFor(bytes, kBytesPerThread, [&](Index begin, Index end) {
      std::memset(static_cast<char *>(memory) + begin, 0, end - begin);
    });
  }

  void Run(const KernelCall &call) override {
    const CpuLoop loop = call.cpu_loops[static_cast<int>(CurrentVectorSet())];
    const Index grain = DivideRoundingUp(kElementsPerThread, std::max<Index>(call.task_size, 1));
    ParallelFor(call.num_tasks, grain,
                [&](Index begin, Index end) { loop(call.kernel, begin, end); });
  }

  void Project(const LinearProduct &product) override {
    const MatrixRef &x = product.x, &y = product.y;
    const auto *stored = std::get_if<MatrixRef>(&product.weight->matrix);
    if (stored != nullptr && stored->IsReadAsBfloat16()) return Device::Project(product);
    CountFlops(2.0 * y.num_rows * y.num_cols * x.num_cols);
    if (stored == nullptr) return PackedLinearOnCpu(product);
    JEBENA_CHECK(!product.compute_x && product.residual == nullptr);
    LinearOnCpu({static_cast<const float *>(x.data), product.bias, static_cast<float *>(y.data),
                 x.num_rows, x.num_cols, y.num_cols},
                static_cast<const float *>(stored->data), product.rows_of_one);
  }

 private:
  void RunProducts(const std::vector<Gemm> &products) override { MultiplyOnCpu(products); }
};

}  // namespace

// The devices are never freed, since tensors may be static.
Device &CpuDevice(ElementType product_type) {
  if (product_type == ElementType::kBfloat16) {
    static Cpu *const bfloat16 = new Cpu(ReserveAddressSpace(), product_type);
    return *bfloat16;
  }
  static Cpu *const float32 = new Cpu(ReserveAddressSpace(), product_type);
  return *float32;
}

}  // namespace jebena
