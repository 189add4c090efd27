#include "audio/ffmpeg_log.h"

#include <cerrno>
#include <cmath>
#include <cstring>
#include <vector>

#include "base/strings.h"

namespace jebena {
namespace {

bool Mentions(std::string_view line, std::string_view text) {
  return line.find(text) != std::string_view::npos;
}

// What follows the label, up to one of the characters `ends`. "" if the label is missing.
std::string_view After(std::string_view line, std::string_view label, std::string_view ends = "") {
  const std::size_t at = line.find(label);
  if (at == std::string_view::npos) return {};
  line.remove_prefix(at + label.size());
  return line.substr(0, line.find_first_of(ends));
}

// "Input #0, mov,mp4,m4a,3gp,3g2,mj2, from 'file:/dev/stdin':"
void AddFormat(std::string_view line, FfmpegLog *log) {
  const std::string_view name = After(line, "Input #0, ", ",");
  log->container.starts_at_zero = name == "mov" || name == "matroska";
  log->container.may_restart = name == "mpegts" || name == "mpeg" || name == "flv" || name == "ogg";
}

// "Duration: 00:00:08.05, start: 1.400000, bitrate: 56 kb/s"
void AddTimes(std::string_view line, FfmpegLog *log) {
  log->claimed_seconds = 0;
  for (const std::string &part : Split(After(line, "Duration: ", ","), ':'))
    log->claimed_seconds = 60 * log->claimed_seconds + ParseNumber<double>(part).value_or(0);
  const double start = ParseNumber<double>(After(line, "start: ", ",")).value_or(0);
  log->container.start = std::isfinite(start) ? start : 0;
}

// "Stream #0:2[0x102](deu): Audio: aac (LC), 22050 Hz, mono, fltp (default)"
void AddStream(std::string_view line, FfmpegLog *log) {
  log->container.has_video |= Mentions(line, ": Video: ") && !Mentions(line, "(attached pic)");
  const std::optional<Index> number = ParseNumber<Index>(After(line, "Stream #0:", "[(:"));
  if (!number || !Mentions(line, ": Audio: ")) return;
  const std::string_view language = After(line.substr(0, line.find(": Audio: ")), "(", ")");
  log->tracks[*number] = {std::string(language == "und" ? "" : language),
                          Mentions(line, "(default)"), Mentions(line, " Hz")};
}

// "n:0 pts:88200 pts_time:4 fmt:fltp channels:1 chlayout:mono rate:22050 nb_samples:1024 ..."
void AddFrame(std::string_view line, FfmpegLog *log) {
  const auto number = [&](std::string_view label) {
    return ParseNumber<Index>(After(line, label, " "));
  };
  const int rate = ParseNumber<int>(After(line, " rate:", " ")).value_or(0);
  const Index length = number(" nb_samples:").value_or(0);
  if (rate <= 0 || length <= 0) return;
  if (!log->clock) {
    log->clock.emplace(log->container);
    log->sample_rate = rate;
    log->num_channels = number(" channels:").value_or(1);
  }
  // pts_time has too few digits for a long recording.
  const std::optional<Index> stamp = number(" pts:");
  log->clock->Add(stamp ? static_cast<double>(*stamp) / rate : NAN,
                  static_cast<double>(length) / rate);
}

void AddError(std::string_view text, FfmpegLog *log) {
  if (Mentions(text, "/dev/stdin: ")) text = After(text, "/dev/stdin: ");
  if (log->first_error.empty()) log->first_error = Trim(text);
  for (const int cause : {ENOMEM, EMFILE, ENFILE, EACCES, EAGAIN, ESTALE}) {
    if (EndsWith(Trim(text), std::strerror(cause))) log->machine_error = Trim(text);
  }
}

}  // namespace

void FfmpegLog::AddLine(std::string_view line) {
  // A line may begin with the component's name, as in "[mov @ 0x1] [error] ".
  std::string_view level;
  bool is_of_filter = false;
  while (StartsWith(line, "[") && Mentions(line, "] ") && level.empty()) {
    const std::string_view label = After(line, "[", "]");
    is_of_filter |= Mentions(label, "ashowinfo");
    if (!Mentions(label, " @ ")) level = label;
    line = After(line, "] ");
  }
  if (level == "error" || level == "fatal" || level == "panic") return AddError(line, this);
  if (level != "info") return;
  if (is_of_filter) return AddFrame(line, this);
  has_listed_streams |= StartsWith(line, "Stream mapping:") || StartsWith(line, "Output #");
  if (has_listed_streams) return;
  // A file's tags are indented further, or have their name padded before a colon.
  if (StartsWith(line, "Input #0, ")) AddFormat(line, this);
  if (StartsWith(line, "  Duration: ")) AddTimes(line, this);
  if (StartsWith(line, "  Stream #0:") || StartsWith(line, "    Stream #0:")) AddStream(line, this);
}

Index FfmpegLog::DefaultTrack() const {
  Index place = 0;
  for (const auto &[number, track] : tracks) {
    if (track.is_default) return place;
    ++place;
  }
  return 0;
}

std::string FfmpegLog::DescribeTracks() const {
  if (tracks.size() < 2) return "";
  std::vector<std::string> names;
  names.reserve(tracks.size());
  for (const auto &[number, track] : tracks)
    names.push_back(NumberToText(Size(names)) +
                    (track.language.empty() ? "" : " (" + Quoted(track.language) + ")"));
  const std::string chosen = names[DefaultTrack()];
  names.erase(names.begin() + DefaultTrack());
  return NumberToText(Size(tracks)) + " sound tracks; reading the default, track " + chosen +
         ", and not " + Join(names, ", ") +
         ". To read track N, extract it with ffmpeg -i FILE -map 0:a:N -c copy OUT.mka.";
}

}  // namespace jebena
