#include "train/feed/known_lengths.h"

#include <numeric>

#include "base/files.h"
#include "model/tensor_file.h"
#include "train/checkpoint_files.h"

namespace jebena {
namespace {

constexpr FileFormat kLengthsFormat{"jebena-lengths", 1};
constexpr Index kUnreadable = -1;

}  // namespace

KnownLengths::KnownLengths(std::string directory, const FeatureSource &source)
    : directory_(std::move(directory)), frames_per_second_(source.FramesPerSecond()) {
  RandomKey hash;
  for (Index u = 0; u < source.NumUtterances(); ++u)
    hash = hash.With(source.Dir().utterances.Id(u));
  ids_hash_ = std::to_string(hash.Bits(0));
}

void KnownLengths::FillIn(Durations *durations) const {
  if (!HasCheckpoint(directory_) || !FileExists(Path())) return;
  std::vector<Index> known;
  try {
    const SafetensorsReader file(Path());
    kLengthsFormat.Check(file);
    if (file.Metadata("ids") == ids_hash_) known = file.Read<Index>("frames");
  } catch (const Error &error) {
    JEBENA_WARN << error.what() << " Going on without it.";
  }
  std::vector<Index> &frames = durations->num_frames;
  if (known.size() != frames.size()) return;
  for (Index u = 0; u < Size(known); ++u) {
    if (known[u] >= 0 && (durations->faults.erase(u) > 0 || durations->is_estimate[u]))
      frames[u] = known[u];
  }
  durations->total_seconds =
      std::accumulate(frames.begin(), frames.end(), 0.0) / frames_per_second_;
}

void KnownLengths::SaveIfRunIsNew(const Durations &durations) const {
  if (HasCheckpoint(directory_)) return;
  std::vector<Index> frames = durations.num_frames;
  for (const auto &[utterance, reason] : durations.faults) frames[utterance] = kUnreadable;
  SafetensorsWriter file;
  kLengthsFormat.Stamp(&file);
  file.SetMetadata("ids", ids_hash_);
  file.Add("frames", {Size(frames)}, frames.data());
  file.Write(Path());
}

}  // namespace jebena
