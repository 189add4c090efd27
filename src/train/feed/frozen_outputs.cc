#include "train/feed/frozen_outputs.h"

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/progress.h"
#include "base/strings.h"
#include "model/tensor_file.h"
#include "train/checkpoint_files.h"
#include "train/feed/parallel_load.h"
#include "train/init/freeze.h"

namespace jebena {
namespace {

constexpr FileFormat kFrozenFormat{"jebena-frozen-output", 1};
constexpr char kFrozenFolder[] = "/frozen";
constexpr Index kFrozenBatchFrames = 3000, kFrozenBatchesPerFile = 20;

std::string FrozenStamp(const std::vector<Batch> &batches, const Device &device,
                        const TrainOptions &options) {
  RandomKey hash = RandomKey()
                       .With(options.init_hash)
                       .With(FrozenParts(options).NumFirstLayers().value())
                       .With(options.freeze)
                       .With(PrecisionOf(device))
                       .With(device.IsGpu() ? "GPU" : "CPU");
  for (const Batch &batch : batches) {
    for (Index u = 0; u < Size(batch.ids); ++u) {
      const Matrix &features = batch.features[u];
      hash = hash.With(batch.ids[u])
                 .With(std::string_view(reinterpret_cast<const char *>(features.Data()),
                                        features.NumElements() * sizeof(float)));
    }
  }
  return std::to_string(hash.Bits(0));
}

bool HasFrozenStamp(const std::string &path, const std::string &stamp) {
  if (!FileExists(path)) return false;
  try {
    const SafetensorsReader file(path, /*releases_floats=*/true);
    kFrozenFormat.Check(file);
    return file.Metadata("stamp") == stamp;
  } catch (const Error &) {
    return false;  // It is made again.
  }
}

void WriteFrozenOutputs(const std::vector<Batch> &batches, const Network &network,
                        const std::string &stamp, const std::string &path) {
  SafetensorsWriter file;
  kFrozenFormat.Stamp(&file);
  file.SetMetadata("stamp", stamp);
  std::vector<std::string> ids;
  for (const Batch &batch : batches) {
    const std::vector<Matrix> outputs =
        network.encoder
            ->FrozenLayers(
                Tensor::Pack(network.GetDevice(), batch.features, network.config.InputDim()))
            .Unpack();
    for (Index u = 0; u < Size(outputs); ++u) {
      file.Add(std::to_string(ids.size()), {outputs[u].NumRows(), outputs[u].NumCols()},
               outputs[u].Values());
      ids.push_back(batch.ids[u]);
    }
  }
  AddBytes("ids", Join(ids), &file);
  file.Write(path);
}

}  // namespace

void FrozenOutputs::Fill(const Corpus &corpus, const Network &network, const TrainOptions &options,
                         const std::string &experiment, const std::string &name,
                         ProcessGroup *group) {
  const std::string folder = experiment + kFrozenFolder;
  if (group->IsRoot()) {
    MakeDirectories(folder);
    RemoveAbandonedOutputs(folder);
  }
  group->Barrier();

  std::vector<Index> lengths(corpus.NumExamples());
  Index bytes = 0;
  for (Index e = 0; e < Size(lengths); ++e) {
    lengths[e] = corpus.ExtentOf(e).frames;
    bytes += encoder_.OutputFrames(lengths[e]) * encoder_.OutputDim() * Index{sizeof(float)};
  }
  JEBENA_LOG << "Running the frozen layers once over " << corpus.Path() << ". Their output takes "
             << DivideRoundingUp(bytes, 1 << 20) << " MiB in " << folder << " until training ends.";
  const BatchPlan plan = PlanSortedBatches(lengths, kFrozenBatchFrames);
  const Index num_files = DivideRoundingUp(Size(plan), kFrozenBatchesPerFile);
  Progress progress("Frozen layers", num_files);
  for (Index first = 0; first < num_files; first += group->WorldSize()) {
    const Index own = first + group->Rank(), end = std::min(first + group->WorldSize(), num_files);
    if (own < end) {
      std::vector<Batch> batches;
      const Index last = std::min((own + 1) * kFrozenBatchesPerFile, Size(plan));
      for (Index i = own * kFrozenBatchesPerFile; i < last; ++i)
        batches.push_back(LoadInParallel(corpus, plan[i], std::nullopt));
      const std::string stamp = FrozenStamp(batches, network.GetDevice(), options);
      const std::string path = NumberedPath(folder, name, own);
      if (!HasFrozenStamp(path, stamp)) WriteFrozenOutputs(batches, network, stamp, path);
    }
    group->Barrier();
    for (Index number = first; number < end; ++number) Open(NumberedPath(folder, name, number));
    progress.Advance(end - first);
  }
  is_filled_ = true;
}

void FrozenOutputs::Open(const std::string &path) {
  const SafetensorsReader &file = files_.emplace_back(path, /*releases_floats=*/true);
  Index utterance = 0;
  for (const std::string &id : Split(ReadBytes(file, "ids"), ' '))
    places_[id] = {Size(files_) - 1, utterance++};
}

void FrozenOutputs::Remove(const std::string &experiment) {
  const std::string folder = experiment + kFrozenFolder;
  std::error_code ignored;
  for (const char *name : {"train", "dev"})
    for (const auto &[number, path] : NumberedFiles(folder, name))
      std::filesystem::remove(path, ignored);
  if (IsDirectory(folder)) std::filesystem::remove(folder, ignored);  // If it is now empty.
}

Matrix FrozenOutputs::Read(const std::string &id) const {
  const auto found = places_.find(id);
  if (found == places_.end())
    JEBENA_ERROR << "Utterance " << id << " could not be read when the frozen layers ran.";
  const SafetensorsReader &file = files_[found->second.file];
  const std::string name = std::to_string(found->second.utterance);
  Matrix output(file.Shape(name).at(0), file.Shape(name).at(1));
  std::copy_n(file.Map<float>(name).get(), output.NumElements(), output.Data());
  file.ReleasePages(name);
  return output;
}

Matrix FrozenOutputs::Placeholder(Index num_frames) const {
  return {encoder_.OutputFrames(num_frames), encoder_.OutputDim()};
}

}  // namespace jebena
