#pragma once

#include <array>
#include <map>
#include <memory>

#include "device/cuda/launcher.h"
#include "device/device.h"

namespace jebena {

// Copies between the host and a GPU through pinned memory, so that neither waits for the other.
class Transfers {
 public:
  explicit Transfers(const Launcher &launcher);
  ~Transfers();
  Transfers(const Transfers &) = delete;
  Transfers &operator=(const Transfers &) = delete;

  // Waits only if every buffer of the ring is still in use by an earlier upload.
  void Upload(void *to, const void *from, Index bytes);
  std::unique_ptr<Transfer> StartDownload(const void *from, Index bytes);

 private:
  struct Buffer {
    char *pinned = nullptr;
    cudaEvent_t used = nullptr;  // Follows the last work that uses the buffer.
  };
  struct Stage : Buffer {
    char *on_device = nullptr;
  };
  class Download;

  Buffer NewBuffer(Index bytes) const;
  void UploadPiece(char *to, const char *from, Index bytes);
  void TakeNextStage();

  const Launcher &launcher_;
  cudaStream_t copy_stream_ = nullptr;
  cudaEvent_t copied_ = nullptr;
  std::array<Stage, 16> ring_;  // Each is allocated when first reached.
  Index current_ = -1, room_ = 0;
  std::multimap<Index, Buffer> idle_downloads_;  // By size.
};

}  // namespace jebena
