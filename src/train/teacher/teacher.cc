#include "train/teacher/teacher.h"

#include <algorithm>
#include <utility>

#include "base/progress.h"

namespace jebena {

Teacher::Teacher(const std::string &path, const DeviceOptions &device)
    : model_(path, {"", device}),
      searcher_(model_.GetModel(), {}),
      filler_(model_, searcher_, /*retries=*/true) {
  if (!GetModel().features)
    JEBENA_ERROR << path << " was trained on stored features of unknown origin, so it cannot "
                 << "listen to audio.";
}

void Teacher::Run(const DataDir &audio, const std::vector<std::string> &keys,
                  const std::vector<Index> &utterances, bool keeps_encoded,
                  const TeacherCache &cache, ProcessGroup *group) const {
  // A stop loses one block, and a large corpus must not make too many files.
  constexpr Index kMinBlockSize = 32, kMaxBlockSize = 256, kBlocksWanted = 2000;
  const Index total = Size(utterances);
  const Index size = std::clamp(total / kBlocksWanted, kMinBlockSize, kMaxBlockSize);
  const Inputs inputs = model_.InputsOf(audio);
  Progress progress("The teacher listens to " + audio.path, total);
  for (Index round = 0; round < total; round += size * group->WorldSize()) {
    const Index begin = std::min(round + size * group->Rank(), total);
    const std::vector<Index> block(utterances.begin() + begin,
                                   utterances.begin() + std::min(begin + size, total));
    const std::vector<TeacherResult> results = RunBlock(inputs, keys, block, keeps_encoded);
    model_.CheckUnchanged();
    cache.AddBlock(results);
    group->Barrier();
    progress.Advance(std::min(size * group->WorldSize(), total - round));
  }
}

std::vector<TeacherResult> Teacher::RunBlock(const Inputs &inputs,
                                             const std::vector<std::string> &keys,
                                             const std::vector<Index> &block,
                                             bool keeps_encoded) const {
  // Small, since the memory that a batch has touched stays with the process during training.
  constexpr double kBatchSeconds = 40;
  const double max_frames = kBatchSeconds * model_.FeatureSettings().FramesPerSecond();
  std::vector<TeacherResult> results;
  std::vector<Heard> batch;
  Index num_frames = 0;
  for (const Index u : block) {
    try {
      const Matrix features = inputs.open(u)().signals.at(0);
      std::vector<Piece> whole = Cutter(model_.GetPauseFinder(), {}, GetModel().FeatureDim())
                                     .Accept(features, /*is_last=*/true);
      batch.push_back({keys[u], std::move(whole.at(0)), inputs.speaker_mean(u)});
      num_frames += features.NumRows();
    } catch (const MachineError &) {
      throw;
    } catch (const Error &error) {
      JEBENA_WARN << "The teacher skips an utterance. " << error.what();
    }
    if (static_cast<double>(num_frames) < max_frames && u != block.back()) continue;
    RunBatch(std::exchange(batch, {}), keeps_encoded, &results);
    num_frames = 0;
  }
  return results;
}

void Teacher::RunBatch(const std::vector<Heard> &batch, bool keeps_encoded,
                       std::vector<TeacherResult> *results) const {
  if (batch.empty()) return;
  const Network &network = GetModel().network;
  std::vector<Matrix> inputs(batch.size(), Matrix(0, network.config.InputDim()));
  for (Index i = 0; i < Size(batch); ++i) {
    if (!model_.IsSilent(batch[i].piece))
      inputs[i] = model_.NetworkInput(batch[i].piece.features, batch[i].speaker_mean);
  }
  const Tensor encoded = network.Encode(inputs);
  Rankings rankings = searcher_(encoded);
  std::vector<Matrix> outputs = keeps_encoded ? encoded.Unpack() : std::vector<Matrix>();
  for (Index i = 0; i < Size(batch); ++i) {
    TeacherResult &result = results->emplace_back(TeacherResult{batch[i].key, ""});
    if (keeps_encoded) result.encoded = std::move(outputs[i]);
    if (inputs[i].NumRows() == 0 || rankings[i].empty()) continue;
    const bool has_holes =
        !filler_.Fill(batch[i].piece, batch[i].speaker_mean, &rankings[i]).empty();
    const Transcript &best = rankings[i].front();
    result.words = best.Text();
    if (has_holes) continue;
    for (const Transcript::Word &word : best.words)
      result.confidence += best.Confidence(word) / static_cast<float>(best.words.size());
  }
}

}  // namespace jebena
