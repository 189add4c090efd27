#include "train/metrics_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr std::string_view kLineStart = "{\"step\": ";

// The bytes of the leading whole lines whose steps are at most `last_step`.
Index SizeUpToStep(const std::string &path, Index last_step) {
  std::ifstream file(path);
  Index size = 0;
  for (std::string line; std::getline(file, line) && !file.eof(); size += Size(line) + 1) {
    if (!StartsWith(line, kLineStart)) break;
    const std::string step = line.substr(kLineStart.size(), line.find(',') - kLineStart.size());
    if (ParseNumber<Index>(step).value_or(last_step + 1) > last_step) break;
  }
  return size;
}

// Each field follows a comma.
std::string ToJson(const MetricsFile::Fields &fields) {
  std::string json;
  for (const auto &[name, value] : fields)
    json += fmt::format(", \"{}\": ", name) +
            (std::isfinite(value) ? fmt::format("{:.9g}", value) : "null");
  return json;
}

}  // namespace

MetricsFile::MetricsFile(std::string path, Index last_step) : path_(std::move(path)) {
  if (last_step > 0) size_ = SizeUpToStep(path_, last_step);
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  // EINVAL is from a device, which has nothing to cut.
  if (descriptor_ < 0 || (ftruncate(descriptor_, size_) != 0 && errno != EINVAL)) Fail();
}

MetricsFile::~MetricsFile() { close(descriptor_); }

void MetricsFile::Append(Index step, const Fields &fields) {
  std::string line = std::string(kLineStart) + std::to_string(step) + ToJson(fields);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  line += fmt::format(", \"elapsed_seconds\": {:.4f}}}\n", elapsed.count());
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) Fail();
    if (written > 0) rest.remove_prefix(written);
  }
  size_ += Size(line);
}

// One write replaces the end of the line, so a kill leaves either the old line or the new one.
void MetricsFile::Amend(Index step, const Fields &fields) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path_, ignored)) return;
  const Index start = SizeUpToStep(path_, step - 1);
  std::fstream file(path_);
  std::string line;
  if (!std::getline(file.seekg(start), line) || file.peek() != EOF ||
      !StartsWith(line, std::string(kLineStart) + std::to_string(step) + ","))
    return;
  const std::size_t end =
      std::min(line.find(std::string(", \"") + fields[0].first), line.size() - 1);
  std::string tail = ToJson(fields);
  tail.resize(std::max(tail.size(), line.size() - 1 - end), ' ');  // Covers longer values.
  tail += "}\n";
  file.clear();
  size_ = start;  // A failure drops the line, which it may have cut short.
  if (!(file.seekp(start + static_cast<Index>(end)) << tail << std::flush)) Fail();
  size_ = file.tellp();
}

void MetricsFile::Fail() const {
  const std::string cause = std::strerror(errno);
  [[maybe_unused]] const int ignored = ftruncate(descriptor_, size_);  // Drops a partial line.
  JEBENA_ERROR << "Cannot write " << path_ << ": " << cause << ".";
}

}  // namespace jebena
