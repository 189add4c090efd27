#include "audio/ffmpeg.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "audio/ffmpeg_log.h"
#include "audio/ffmpeg_process.h"
#include "audio/length_limit.h"
#include "audio/temporary_file.h"
#include "audio/wav_layout.h"
#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

// Playlists, which name other files, are not among them.
constexpr char kDemuxers[] =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,dts,eac3,flac,flv,matroska,mov,mp3,mpc,mpc8,mpeg,"
    "mpegts,mxf,nistsphere,ogg,rm,shn,tta,w64,wav,wv";

struct FfmpegJob {
  const char *demuxer;
  Index track = 0;
  bool probes_far = false;  // For sound that begins late in a broadcast.

  // The input is a file on standard input, not a pipe, since MP4 needs seeking. -copyts keeps the
  // container's time stamps for the log. Unlike WAV, the AU output has no 4 GB limit.
  std::vector<std::string> Arguments() const {
    return SplitWords(
        "-nostdin -hide_banner -nostats -loglevel repeat+level+info -protocol_whitelist file " +
        (demuxer != nullptr ? std::string("-f ") + demuxer
                            : std::string("-format_whitelist ") + kDemuxers) +
        (probes_far ? " -analyzeduration 3600M -probesize 500M" : "") +
        " -copyts -i file:/dev/stdin -map 0:a:" + NumberToText(track) +
        " -map_metadata -1 -filter:a ashowinfo,asetpts=N -codec:a pcm_f32be -flush_packets 0"
        " -f au pipe:1");
  }

  // Changes the job if the list of streams shows that it is the wrong one.
  bool Revise(const FfmpegLog &log) {
    if (log.tracks.empty()) return false;
    const FfmpegLog::Track &wanted = std::next(log.tracks.begin(), log.DefaultTrack())->second;
    const bool needs_probing = !wanted.is_known && !probes_far;
    const bool is_other_track = track == 0 && log.DefaultTrack() != 0;
    probes_far |= needs_probing;
    if (is_other_track) track = log.DefaultTrack();
    return needs_probing || is_other_track;
  }
};

void CheckLength(const FfmpegLog &log, Index num_bytes) {
  if (!log.clock) return;
  // The header's duration may be wrong, so it is believed only after this much has been decoded.
  constexpr double kSecondsBeforeTrustingHeader = 600;
  const LengthLimit limit(num_bytes, log.sample_rate, log.num_channels),
      trust_limit(num_bytes, log.sample_rate, log.num_channels, kSecondsBeforeTrustingHeader);
  const double seconds = log.clock->DecodedSeconds();
  limit.Check(seconds > trust_limit.Seconds() ? std::max(seconds, log.claimed_seconds) : seconds);
}

// The length follows from the size of the output, which is what takes room.
void Report(const FfmpegLog &log, Index output_bytes, const LengthWatch &watch) {
  const double samples_per_second = static_cast<double>(log.sample_rate) * log.num_channels;
  const double num_samples = static_cast<double>(output_bytes) / sizeof(float);
  watch(samples_per_second > 0 ? num_samples / samples_per_second : 0,
        LengthLimit::Weight(log.sample_rate, log.num_channels));
}

// ffmpeg says "Input/output error" for damaged files too. Reading the file finds a real one.
void CheckReadable(const AudioBytes &bytes) {
  ByteWindow window(bytes);
  for (Index at = 0; at < bytes.NumBytes();) at += Size(window.View(at, 1 << 20));
}

void CheckOutcome(int status, const FfmpegLog &log, const AudioBytes &bytes) {
  const std::string &error = log.first_error;
  if (WIFSIGNALED(status))
    JEBENA_MACHINE_ERROR << "ffmpeg was ended by signal " << WTERMSIG(status) << ".";
  if (!log.machine_error.empty())
    JEBENA_MACHINE_ERROR << "ffmpeg failed: " << log.machine_error << ".";
  if (!error.empty()) CheckReadable(bytes);
  if (status == 0) return;
  constexpr int kStatusAfterSignal = 255;
  if (error.empty() || WEXITSTATUS(status) == kStatusAfterSignal)
    JEBENA_MACHINE_ERROR << "ffmpeg was stopped or does not work: it ended with status "
                         << WEXITSTATUS(status) << ".";
  if (error.find("matches no streams") != std::string::npos)
    JEBENA_ERROR << "ffmpeg finds no sound in it.";
  const bool says_why = error.find("whitelist") == std::string::npos;
  JEBENA_ERROR << "ffmpeg cannot read it either" << (says_why ? ": " + error : "") << ".";
}

// The AU file, with its gaps filled and its overlaps dropped.
EncodedAudio OnClock(const std::shared_ptr<const AudioBytes> &au, const FfmpegLog &log) {
  constexpr Index kHeaderSize = 24, kDataAt = 4, kRateAt = 16, kChannelsAt = 20;
  if (!log.clock || au->NumBytes() < kHeaderSize) return EncodedAudio::Whole(au);
  const std::string header(ByteWindow(*au).View(0, kHeaderSize));
  const auto field = [&](Index at) { return DecodeSize(header, at, /*is_big_endian=*/true); };
  const auto size_of = [&](double seconds) {
    return std::llround(seconds * field(kRateAt)) * field(kChannelsAt) * Index{sizeof(float)};
  };
  EncodedAudio audio(au);
  Index done = 0;
  for (const SoundClock::Edit &edit : log.clock->Edits()) {
    const Index at = std::clamp<Index>(field(kDataAt) + size_of(edit.at), done, au->NumBytes());
    audio.Append(done, at);
    audio.AppendZeros(size_of(edit.length));
    done = std::min<Index>(at + size_of(std::max(-edit.length, 0.0)), au->NumBytes());
  }
  audio.Append(done, au->NumBytes());
  return audio;
}

// Nothing if the job has been revised.
std::optional<FfmpegResult> RunJob(const AudioBytes &bytes, FfmpegJob *job,
                                   const LengthWatch &watch) {
  TemporaryFile output;
  Index size = 0;
  FfmpegLog log;
  FfmpegProcess ffmpeg(job->Arguments(), bytes.Descriptor(), /*is_for_upload=*/watch != nullptr);
  const FfmpegProcess::Consumer take_output = [&](std::string_view block) {
    output.Write(size, block);
    size += Size(block);
  };
  const FfmpegProcess::Consumer take_line = [&](std::string_view line) { log.AddLine(line); };
  while (ffmpeg.Read(take_output, take_line)) {
    if (log.has_listed_streams && job->Revise(log)) return std::nullopt;
    if (watch) Report(log, size, watch);
    CheckLength(log, bytes.NumBytes());
  }
  if (job->Revise(log)) return std::nullopt;
  CheckOutcome(ffmpeg.Wait(), log, bytes);
  if (log.clock && log.clock->GapSeconds() > LengthLimit::kSecondsForAnySize)
    throw TooLong(
        fmt::format("its time stamps leave gaps of more than {:g} hours, the limit. Converting "
                    "it to FLAC closes them.",
                    LengthLimit::kSecondsForAnySize / 3600));
  return FfmpegResult{OnClock(output.Bytes(), log), !log.first_error.empty(), log.DescribeTracks()};
}

}  // namespace

FfmpegResult DecodeWithFfmpeg(const AudioBytes &bytes, const char *demuxer,
                              const LengthWatch &watch) {
  if (bytes.Descriptor() < 0) {
    TemporaryFile copy;
    ByteWindow window(bytes);
    for (Index at = 0, step = 1 << 20; at < bytes.NumBytes(); at += step)
      copy.Write(at, window.View(at, step));
    return DecodeWithFfmpeg(*copy.Bytes(), demuxer, watch);
  }
  FfmpegJob job{demuxer};
  while (true) {
    if (std::optional<FfmpegResult> result = RunJob(bytes, &job, watch)) return std::move(*result);
  }
}

}  // namespace jebena
