#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace jebena {

// A running ffmpeg, whose output and log come through pipes. We write the output ourselves, and so
// can report a full disk. Failures are MachineErrors.
class FfmpegProcess {
 public:
  // `input` is a descriptor, which becomes its standard input. For an upload, which may have been
  // made to exhaust them, its priority and memory are limited. It is then also out of the reach of
  // Ctrl-C, after which a server finishes its uploads.
  FfmpegProcess(std::vector<std::string> arguments, int input, bool is_for_upload);
  // Kills it, unless it has been waited for.
  ~FfmpegProcess();
  FfmpegProcess(const FfmpegProcess &) = delete;
  FfmpegProcess &operator=(const FfmpegProcess &) = delete;

  using Consumer = std::function<void(std::string_view)>;
  // Waits for more output or more lines of the log, and hands them on. False at the end of both.
  bool Read(const Consumer &take_output, const Consumer &take_line);
  // Returns the wait status.
  int Wait();

 private:
  struct Pipe {
    Pipe();
    ~Pipe();
    Pipe(const Pipe &) = delete;
    Pipe &operator=(const Pipe &) = delete;
    void Close(int end);
    // Closes the pipe at its end. The result lies in the buffer.
    std::string_view Read(std::string *buffer);

    int ends[2] = {-1, -1};
  };

  Pipe output_, log_;
  int process_ = -1;
  std::string buffer_, open_line_;
};

}  // namespace jebena
