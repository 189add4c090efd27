#include <cuda_runtime.h>

#include "base/error.h"
#include "device/side_stream.h"

namespace jebena {
namespace {

class CudaSideStream : public SideStream {
 public:
  explicit CudaSideStream(cudaStream_t main) : main_(main) {
    Check(cudaStreamCreateWithFlags(&side_, cudaStreamNonBlocking));
    Check(cudaEventCreateWithFlags(&reached_, cudaEventDisableTiming));
  }
  ~CudaSideStream() override {
    cudaEventDestroy(reached_);
    cudaStreamDestroy(side_);
  }
  CudaSideStream(const CudaSideStream &) = delete;
  CudaSideStream &operator=(const CudaSideStream &) = delete;

  void *Native() const override { return side_; }
  void Fork() override { Order(main_, side_); }
  void Join() override { Order(side_, main_); }

 private:
  // A wait keeps the point at which the event stood, so one event serves all.
  void Order(cudaStream_t earlier, cudaStream_t later) {
    Check(cudaEventRecord(reached_, earlier));
    Check(cudaStreamWaitEvent(later, reached_, 0));
  }

  static void Check(cudaError_t status) {
    if (status != cudaSuccess)
      JEBENA_ERROR << "CUDA failed in ordering two streams: " << cudaGetErrorString(status) << ".";
  }

  cudaStream_t main_, side_ = nullptr;
  cudaEvent_t reached_ = nullptr;
};

}  // namespace
}  // namespace jebena

extern "C" __attribute__((visibility("default"))) jebena::SideStream *JebenaOpenSideStream(
    void *main) {
  return new jebena::CudaSideStream(static_cast<cudaStream_t>(main));
}
