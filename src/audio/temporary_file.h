#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "audio/audio_bytes.h"

namespace jebena {

// A file for audio that has no name, so that it vanishes with the process, however that ends. It
// lies in $TMPDIR, or else /var/tmp, which unlike /tmp is seldom held in memory. Each failure is a
// MachineError that names the folder and TMPDIR. Thread-safe.
class TemporaryFile {
 public:
  TemporaryFile();
  ~TemporaryFile();
  TemporaryFile(const TemporaryFile &) = delete;
  TemporaryFile &operator=(const TemporaryFile &) = delete;

  void Write(Index at, std::string_view bytes);
  void Read(Index at, Index count, char *destination) const;
  Index FreeDiskBytes() const;
  // What has been written. The result may outlive this object.
  std::shared_ptr<const AudioBytes> Bytes() const;

 private:
  [[noreturn]] void Fail(int cause) const;

  std::string directory_;
  int descriptor_;
};

}  // namespace jebena
