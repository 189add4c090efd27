#include "audio/ffmpeg_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/index.h"
#include "base/spawn.h"

namespace jebena {
namespace {

[[noreturn]] void FailToRun(int cause) {
  if (cause == ENOENT)
    JEBENA_MACHINE_ERROR << "Its format needs ffmpeg, which is not on the PATH. Install it, or "
                         << "convert the file to WAV or FLAC.";
  JEBENA_MACHINE_ERROR << "Cannot run ffmpeg: " << std::strerror(cause) << ".";
}

// It is still loading its libraries by now. Either call fails only if the limit is already
// stricter.
void Restrain(int process) {
  constexpr int kAddedNiceness = 10;
  constexpr rlim_t kMaxBytes = rlim_t{2} << 30;
  setpriority(PRIO_PROCESS, process, getpriority(PRIO_PROCESS, 0) + kAddedNiceness);
  const rlimit memory{kMaxBytes, kMaxBytes};
  prlimit(process, RLIMIT_DATA, &memory, nullptr);
}

}  // namespace

FfmpegProcess::Pipe::Pipe() {
  if (pipe2(ends, O_CLOEXEC) != 0) FailToRun(errno);
}

FfmpegProcess::Pipe::~Pipe() {
  Close(0);
  Close(1);
}

void FfmpegProcess::Pipe::Close(int end) {
  if (ends[end] >= 0) close(std::exchange(ends[end], -1));
}

std::string_view FfmpegProcess::Pipe::Read(std::string *buffer) {
  const Index count = read(ends[0], buffer->data(), buffer->size());
  if (count < 0 && errno != EINTR) FailToRun(errno);
  if (count == 0) Close(0);
  return std::string_view{*buffer}.substr(0, count < 0 ? 0 : count);
}

FfmpegProcess::FfmpegProcess(std::vector<std::string> arguments, int input, bool is_for_upload)
    : buffer_(1 << 16, '\0') {
  SpawnOptions ffmpeg;
  ffmpeg.arguments = std::move(arguments);
  ffmpeg.arguments.insert(ffmpeg.arguments.begin(), "ffmpeg");
  ffmpeg.variables = {"AV_LOG_FORCE_NOCOLOR=1"};
  ffmpeg.input = input;
  ffmpeg.output = output_.ends[1];
  ffmpeg.errors = log_.ends[1];
  ffmpeg.has_own_group = is_for_upload;
  if (const int error = Spawn(std::move(ffmpeg), &process_); error != 0) FailToRun(error);
  if (is_for_upload) Restrain(process_);
  output_.Close(1);
  log_.Close(1);
}

FfmpegProcess::~FfmpegProcess() {
  if (process_ < 0) return;
  kill(process_, SIGKILL);
  Wait();
}

bool FfmpegProcess::Read(const Consumer &take_output, const Consumer &take_line) {
  if (output_.ends[0] < 0 && log_.ends[0] < 0) return false;
  pollfd requests[] = {{output_.ends[0], POLLIN, 0}, {log_.ends[0], POLLIN, 0}};
  // The log comes a few bytes at a time, so it is looked at only now and then while output may
  // come.
  constexpr int kPollMilliseconds = 10;
  const bool has_output = output_.ends[0] >= 0;
  if (has_output) poll(requests, 1, kPollMilliseconds);
  if (poll(requests, 2, has_output ? 0 : -1) < 0 && errno != EINTR) FailToRun(errno);
  if (requests[0].revents != 0) take_output(output_.Read(&buffer_));
  if (requests[1].revents == 0) return true;
  constexpr Index kMaxLineLength = 1000;  // A file's tags may be longer, and are of no use.
  for (const char c : log_.Read(&buffer_)) {
    if (c == '\n' || c == '\r')
      take_line(std::exchange(open_line_, {}));
    else if (Size(open_line_) < kMaxLineLength)
      open_line_ += c;
  }
  return true;
}

int FfmpegProcess::Wait() {
  int status = 0;
  while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  process_ = -1;
  return status;
}

}  // namespace jebena
