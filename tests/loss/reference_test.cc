#include "support/reference.h"

#include <cmath>

#include "loss/ctc_loss.h"
#include "loss/mmi_loss.h"
#include "loss/smoothed_loss.h"
#include "loss/token_acceptors.h"
#include "loss/transducer_loss.h"
#include "support/full_transducer_loss.h"
#include "support/tensors.h"
#include "weighted_backward.h"

namespace jebena {
namespace {

// A reference file, read without its padding.
class PaddedBatch : public Reference {
 public:
  PaddedBatch(Device &device, const std::string &name)
      : Reference("loss/" + name + ".safetensors"),
        num_frames(Ints("num_frames")),
        frames(device, num_frames),
        labels(device, Transcripts()) {
    for (const Index count : Ints("num_labels")) num_rows.push_back(count + 1);
  }

  // The first rows[b] entries on the second axis, and the first cols[b], if given, on the third.
  template <class T = float>
  std::vector<T> Packed(const std::string &name, const std::vector<Index> &rows,
                        const std::vector<Index> &cols = {}) const {
    const std::vector<T> padded = File().Read<T>(name);
    const std::vector<Index> &shape = Shape(name);
    const Index row_size = NumElementsOf({shape.begin() + 2, shape.end()});
    std::vector<T> packed;
    for (Index b = 0; b < Size(rows); ++b) {
      const Index kept = cols.empty() ? row_size : row_size / shape[2] * cols[b];
      for (Index row = 0; row < rows[b]; ++row) {
        const auto first = padded.begin() + (b * shape[1] + row) * row_size;
        packed.insert(packed.end(), first, first + kept);
      }
    }
    return packed;
  }

  Tensor Input(const std::string &name, const Layout &layout, const std::vector<Index> &rows,
               const std::vector<Index> &cols = {}) const {
    const Tensor input = Tensor::Frames(layout, {Shape(name).back()});
    input.Upload(Packed(name, rows, cols));
    return input.WithGradient();
  }

  void ExpectLosses(const std::vector<float> &losses, const std::string &name) const {
    const std::vector<float> expected = Floats(name);
    ASSERT_EQ(losses.size(), expected.size());
    for (Index b = 0; b < Size(losses); ++b) {
      const double limit = std::isinf(expected[b]) ? 0 : 1e-5 * std::abs(expected[b]);
      EXPECT_TRUE(AllNear({losses[b]}, {expected[b]}, limit)) << name << " of utterance " << b;
    }
  }

  std::vector<Index> num_frames, num_rows;
  Layout frames;
  Labels labels;

 private:
  std::vector<std::vector<Index>> Transcripts() const {
    const std::vector<Index> padded = Ints("labels");
    std::vector<std::vector<Index>> transcripts;
    for (const Index count : Ints("num_labels")) {
      const auto first = padded.begin() + Size(transcripts) * Shape("labels")[1];
      transcripts.emplace_back(first, first + count);
    }
    return transcripts;
  }
};

SmoothedLoss ExpectSmoothedLossMatches(const PaddedBatch &batch, const TransducerOptions &options,
                                       const std::string &kind, double limit) {
  SCOPED_TRACE(kind);
  const Tensor am = batch.Input("am", batch.frames, batch.num_frames);
  const Tensor lm = batch.Input("lm", batch.labels.Rows(), batch.num_rows);
  Tape tape;
  SmoothedLoss result = SmoothedTransducerLoss(am, lm, batch.labels, options);
  batch.ExpectLosses(BackwardFromSum(tape, result.losses), kind + ".loss");
  EXPECT_TRUE(AllNear(TakeGradient(am), batch.Packed(kind + ".grad_am", batch.num_frames), limit));
  EXPECT_TRUE(AllNear(TakeGradient(lm), batch.Packed(kind + ".grad_lm", batch.num_rows), limit));
  return result;
}

void ExpectTransducerMatches(Device &device, const std::string &name, double limit) {
  SCOPED_TRACE(name);
  const PaddedBatch batch(device, "transducer-" + name);
  const auto &num_frames = batch.num_frames, &num_rows = batch.num_rows;
  TransducerOptions options{static_cast<TransducerType>(batch.Ints("rnnt_type")[0]),
                            batch.Ints("prune_range")[0], 0, 0, batch.Floats("delay_penalty")[0]};
  ExpectSmoothedLossMatches(batch, options, "simple", limit);
  options.lm_scale = batch.Floats("lm_only_scale")[0];
  options.am_scale = batch.Floats("am_only_scale")[0];
  const SmoothedLoss smoothed = ExpectSmoothedLossMatches(batch, options, "smoothed", limit);
  if (batch.Has("occ_blank")) {
    EXPECT_TRUE(AllNear(smoothed.blank_occupancy.ToHost(),
                        batch.Packed("occ_blank", num_frames, num_rows), limit));
    EXPECT_TRUE(AllNear(smoothed.label_occupancy.ToHost(),
                        batch.Packed("occ_label", num_frames, num_rows), limit));
  }

  const std::vector<Index> widths = batch.Ints("range_width");
  const std::vector<Index> starts = batch.Packed<Index>("range_start", num_frames);
  const std::vector<Index> chosen = smoothed.windows.Starts().ToHost<Index>();
  EXPECT_EQ(smoothed.windows.Widths().ToHost<Index>(), widths);
  for (Index b = 0; b < Size(widths); ++b) {
    const bool feasible = std::isfinite(batch.Floats("smoothed.loss")[b]);
    EXPECT_EQ(num_frames[b] >= MinTransducerFrames(options.type, num_rows[b] - 1), feasible);
    // With no path there is nothing to choose windows by, and the file has zeros.
    if (!feasible || batch.Ints("range_stable")[b] == 0) continue;
    for (Index t = batch.frames.Begin(b); t < batch.frames.Begin(b + 1); ++t)
      EXPECT_EQ(chosen[t], starts[t]) << "utterance " << b << ", frame " << t;
  }

  Tape tape;
  const PruneWindows windows(batch.frames, batch.labels, widths, starts);
  const Tensor pruned = batch.Input("pruned.logits", windows.Cells(), num_frames, widths);
  batch.ExpectLosses(
      BackwardFromSum(tape, PrunedTransducerLoss(pruned, windows, batch.labels, options)),
      "pruned.loss");
  EXPECT_TRUE(
      AllNear(TakeGradient(pruned), batch.Packed("pruned.grad", num_frames, widths), limit));
  if (!batch.Has("full.logits")) return;
  const Layout nodes = PruneWindows::Full(batch.frames, batch.labels).Cells();
  const Tensor full = batch.Input("full.logits", nodes, num_frames, num_rows);
  batch.ExpectLosses(
      BackwardFromSum(tape, FullTransducerLoss(full, batch.frames, batch.labels, options)),
      "full.loss");
  EXPECT_TRUE(AllNear(TakeGradient(full), batch.Packed("full.grad", num_frames, num_rows), limit));
}

TEST_ON_EACH_DEVICE(TransducerLoss, MatchesTheReference) {
  for (const char *name :
       {"regular", "regular-am", "regular-delay", "modified", "modified-delay-am", "constrained",
        "constrained-delay-am", "edge-regular", "edge-all-empty", "edge-narrow", "edge-modified",
        "edge-constrained"})
    ExpectTransducerMatches(device, name, 1e-4);
  ExpectTransducerMatches(device, "peaky", 1e-3);
  ExpectTransducerMatches(device, "long", 5e-3);
}

TEST_ON_EACH_DEVICE(CtcLoss, MatchesTheReference) {
  for (const auto &[name, limit] : {std::pair{"ctc-basic", 1e-4},
                                    {"ctc-edge", 1e-4},
                                    {"ctc-peaky", 2e-3},
                                    {"ctc-long", 2e-3}}) {
    SCOPED_TRACE(name);
    const PaddedBatch batch(device, name);
    const Tensor logits = batch.Input("logits", batch.frames, batch.num_frames);
    Tape tape;
    const std::vector<float> losses = BackwardFromSum(tape, CtcLoss(logits, batch.labels));
    batch.ExpectLosses(losses, "loss");
    EXPECT_TRUE(AllNear(TakeGradient(logits), batch.Packed("grad", batch.num_frames), limit));
    for (Index b = 0; b < Size(losses); ++b)
      EXPECT_EQ(batch.num_frames[b] >= MinCtcFrames(batch.labels.Transcript(b)),
                std::isfinite(losses[b]));
  }
}

TokenBigram StoredBigram(const Reference &file) {
  TokenBigram bigram{file.Floats("bigram.unigram"), file.Floats("bigram.backoff"), {0}, {}, {}};
  const std::vector<float> seen = file.Floats("bigram.explicit");
  for (Index i = 0; i < Size(seen); ++i) {
    if (seen[i] > 0) {
      bigram.columns.push_back(i % bigram.VocabSize());
      bigram.seen.push_back(seen[i]);
    }
    if ((i + 1) % bigram.VocabSize() == 0) bigram.row_offsets.push_back(Size(bigram.seen));
  }
  return bigram;
}

void ExpectMmiMatches(const PaddedBatch &batch, const Denominator &denominator) {
  const Tensor logits = batch.Input("logits", batch.frames, batch.num_frames);
  const std::vector<double> totals = denominator.Sum(logits).log_totals.ToHost<double>();
  for (Index b = 0; b < Size(totals); ++b)
    EXPECT_NEAR(totals[b], batch.File().Read<double>("den")[b], 1e-4) << "utterance " << b;
  Tape tape;
  batch.ExpectLosses(BackwardFromSum(tape, MmiLoss(logits, batch.labels, denominator,
                                                   batch.Floats("den_scale")[0])),
                     "loss");
  EXPECT_TRUE(AllNear(TakeGradient(logits), batch.Packed("grad", batch.num_frames), 2e-5));
}

void ExpectEveryMmiPassMatches(Device &device, const std::string &name) {
  SCOPED_TRACE(name);
  const PaddedBatch batch(device, "mmi-" + name);
  const TokenBigram bigram = StoredBigram(batch);
  ExpectMmiMatches(batch, {device, bigram, BigramPaths::Form::kDense});
  ExpectMmiMatches(batch, {device, bigram, BigramPaths::Form::kSparse});
  ExpectMmiMatches(batch, {device, BigramAcceptor(bigram), bigram.VocabSize()});
}

TEST_ON_EACH_DEVICE(MmiLoss, DenseSparseAndGeneralPassesMatchTheReference) {
  for (const char *name : {"den-scale", "edge", "dead-token"})
    ExpectEveryMmiPassMatches(device, name);
}

// These are too slow for the emulator.
void ExpectOtherMmiCasesMatch(Device &device) {
  for (const char *name : {"basic", "peaky", "long", "peer-bigram"})
    ExpectEveryMmiPassMatches(device, name);
}
TEST(MmiLoss, EveryPassMatchesTheOtherReferences) { OnCpu(ExpectOtherMmiCasesMatch); }
TEST(MmiLoss, EveryPassMatchesTheOtherReferencesOnRealGpu) { OnRealGpu(ExpectOtherMmiCasesMatch); }

TEST(TokenBigram, EstimatesTheReferenceFromItsCounts) {
  const Reference file("loss/mmi-basic.safetensors");
  const Index size = file.Shape("bigram.counts")[0];
  // Any text with these counts will do. A walk that takes each pair once is such a text, with
  // token 0 between its sentences (Hierholzer's algorithm).
  std::vector<float> left = file.Floats("bigram.counts");
  std::vector<Index> path{0}, walk;
  while (!path.empty()) {
    const auto row = left.begin() + path.back() * size;
    const auto next = std::find_if(row, row + size, [](float count) { return count > 0; });
    if (next == row + size) {
      walk.insert(walk.begin(), path.back());
      path.pop_back();
    } else {
      --*next;
      path.push_back(next - row);
    }
  }
  std::vector<std::vector<Index>> text;
  for (Index i = 0; i + 1 < Size(walk); ++i) {
    if (walk[i] == 0) text.emplace_back();
    if (walk[i] != 0) text.back().push_back(walk[i]);
  }
  const TokenBigram bigram = TokenBigram::Estimate(text, size);
  const std::vector<float> expected = file.Floats("bigram.dense");
  for (Index i = 0; i < size * size; ++i)
    EXPECT_NEAR(bigram.Probability(i / size, i % size), expected[i], 1e-7) << i;
}

}  // namespace
}  // namespace jebena
