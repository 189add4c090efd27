#include "train/feed/durations.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "base/counted.h"
#include "base/duration_text.h"
#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/strings.h"
#include "data/dir/table_join.h"
#include "data/even_sample.h"

namespace jebena {
namespace {

constexpr Index kUnknown = -1;

class DurationFinder {
 public:
  DurationFinder(const FeatureSource &source, Durations *durations)
      : source_(source),
        utterances_(source.Dir().utterances),
        durations_(*durations),
        num_frames_(durations->num_frames) {}

  std::vector<Index> Unknown() const {
    std::vector<Index> unknown;
    for (Index u = 0; u < Size(num_frames_); ++u) {
      if (num_frames_[u] == kUnknown) unknown.push_back(u);
    }
    return unknown;
  }

  bool AreQuickToMeasure(const std::vector<Index> &some) const {
    constexpr Index kMaxFiles = 100000, kFilesPerCommand = 20;
    Index cost = 0;
    for (const Index u : some)
      cost += EndsWith(utterances_.Location(u), "|") ? kFilesPerCommand : 1;
    return cost <= kMaxFiles;
  }

  void Measure(const std::vector<Index> &some) {
    Progress progress("Measuring " + source_.Dir().path, Size(some));
    std::mutex mutex;
    ParallelFor(Size(some), 1, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        try {
          num_frames_[some[i]] = source_.NumFrames(some[i]);
        } catch (const MachineError &) {
          throw;
        } catch (const Error &error) {
          const std::lock_guard lock(mutex);
          num_frames_[some[i]] = 0;
          durations_.faults[some[i]] = error.what();
        }
        progress.Advance();
      }
    });
  }

  void ReadTables() {
    if (!source_.FromAudio()) ReadTable("utt2num_frames", 1);
    for (Index u = 0; u < Size(num_frames_); ++u) {
      const Segment segment = utterances_.SegmentOf(u).value_or(Segment());
      if (segment.end >= 0)
        SetIfUnknown(u, (segment.end - segment.start) * source_.FramesPerSecond());
    }
    ReadTable("utt2dur", source_.FramesPerSecond());
  }

  // Opens a few utterances, so that a wrong path or unit shows now, and not batch by batch.
  void CheckTables() const {
    constexpr Index kNumChecked = 5;
    std::string complaint;
    for (const Index u : EvenSample(Size(num_frames_), kNumChecked)) {
      if (num_frames_[u] == kUnknown) continue;
      try {
        const Index actual = source_.NumFrames(u);
        if (std::abs(actual - num_frames_[u]) <= 50 + actual / 4) return;
        complaint = "Utterance " + std::string(utterances_.Id(u)) + " lasts " +
                    DurationText(Seconds(actual)) + ", but they give it " +
                    DurationText(Seconds(num_frames_[u])) + ".";
      } catch (const MachineError &) {
        throw;
      } catch (const Error &error) {
        complaint = error.what();
      }
    }
    if (!complaint.empty())
      JEBENA_ERROR << "None of the utterances of " << source_.Dir().path
                   << " that were tried is as its tables of lengths say. " << complaint
                   << " Correct the tables, or give --durations=headers.";
  }

  // Estimates frames from a transcript's bytes, by linear regression on a measured sample.
  // Empty transcripts say nothing of their length, and take their own mean.
  void Estimate(const std::vector<Index> &unknown) {
    constexpr Index kSampleSize = 300;
    std::vector<Index> sample = EvenSample(Size(unknown), kSampleSize);
    for (Index &u : sample) u = unknown[u];
    Measure(sample);
    LineFit all, spoken, silent;
    for (const Index u : sample) {
      if (durations_.faults.count(u) > 0) continue;
      const Index bytes = Size(utterances_.Text(u));
      for (LineFit *fit : {&all, bytes > 0 ? &spoken : &silent}) fit->Add(bytes, num_frames_[u]);
    }
    if (all.count == 0)
      JEBENA_ERROR << "None of " << Counted(Size(sample), "utterance") << " of "
                   << source_.Dir().path << " that were tried can be read. "
                   << durations_.faults.at(sample[0]);
    if (Size(sample) == Size(unknown)) return;
    for (const Index u : unknown) {
      if (num_frames_[u] != kUnknown) continue;
      const Index bytes = Size(utterances_.Text(u));
      const LineFit &fit = bytes > 0 ? spoken : silent;
      num_frames_[u] = fit.count > 0 ? fit.At(bytes) : std::llround(all.y / all.count);
      durations_.is_estimate[u] = true;
    }
    JEBENA_LOG << "The lengths of " << Size(unknown) - Size(sample) << " utterances of "
               << source_.Dir().path << " are estimated from their transcripts. A "
               << (source_.FromAudio() ? "utt2dur, which wav-to-duration"
                                       : "utt2num_frames, which feat-to-len")
               << " writes, would make the batches more even.";
  }

 private:
  // Least squares, for y >= 1 that does not fall as x >= 0 rises.
  struct LineFit {
    void Add(double new_x, double new_y) {
      ++count;
      x += new_x;
      y += new_y;
      xx += new_x * new_x;
      xy += new_x * new_y;
    }
    Index At(double new_x) const {
      const double spread = xx * count - x * x;
      const double slope = spread > 0 ? std::clamp((xy * count - x * y) / spread, 0.0, y / x) : 0;
      return std::max<Index>(std::llround((y - slope * x) / count + slope * new_x), 1);
    }

    double count = 0, x = 0, y = 0, xx = 0, xy = 0;  // Sums.
  };

  double Seconds(Index frames) const {
    return static_cast<double>(frames) / source_.FramesPerSecond();
  }

  void SetIfUnknown(Index u, double frames) {
    constexpr double kMaxFrames = 1e12;  // So that no sum overflows.
    if (num_frames_[u] == kUnknown) num_frames_[u] = std::llround(std::min(frames, kMaxFrames));
  }

  void ReadTable(const std::string &name, double frames_per_unit) {
    if (!FileExists(source_.Dir().path + "/" + name) || Unknown().empty()) return;
    ColumnIndex ids(&utterances_.Ids());
    for (Index u = 0; u < Size(num_frames_); ++u) ids.Add(u);
    ScanValidTable(source_.Dir().path, name, [&](std::string_view id, std::string_view value) {
      if (const Index u = ids.Find(id); u >= 0)
        SetIfUnknown(u, ParseNumber<double>(value).value_or(0) * frames_per_unit);
      return true;
    });
  }

  const FeatureSource &source_;
  const UtteranceList &utterances_;
  Durations &durations_;
  std::vector<Index> &num_frames_;
};

}  // namespace

Durations::Durations(const FeatureSource &source, DurationSource from)
    : num_frames(source.NumUtterances(), kUnknown), is_estimate(source.NumUtterances()) {
  DurationFinder finder(source, this);
  const auto measure_rest = [&] {
    const std::vector<Index> unknown = finder.Unknown();
    const bool measures = from == DurationSource::kHeaders || unknown.empty() ||
                          (from == DurationSource::kAuto && finder.AreQuickToMeasure(unknown));
    if (measures) finder.Measure(unknown);
    return measures;
  };
  if (!measure_rest()) {
    finder.ReadTables();
    finder.CheckTables();
    if (!measure_rest()) finder.Estimate(finder.Unknown());
  }
  total_seconds =
      std::accumulate(num_frames.begin(), num_frames.end(), 0.0) / source.FramesPerSecond();
}

}  // namespace jebena
