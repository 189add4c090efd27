#include <cmath>

#include "base/option_set.h"
#include "base/parallel.h"
#include "base/random.h"
#include "loss/ctc_loss.h"
#include "loss/joiner_logits.h"
#include "loss/smoothed_loss.h"
#include "loss/transducer_loss.h"
#include "support/full_transducer_loss.h"
#include "support/tensors.h"
#include "weighted_backward.h"

namespace jebena {
namespace {

using Transcripts = std::vector<std::vector<Index>>;
using Inputs = std::vector<Tensor>;

constexpr Index kVocab = 21;  // A whole vector and a remainder.
constexpr TransducerType kTypes[] = {TransducerType::kRegular, TransducerType::kModified,
                                     TransducerType::kConstrained};

// Every term in use, and windows that prune.
TransducerOptions BusyOptions(TransducerType type) { return {type, 2, 0.25f, 0.15f, 0.05f}; }

Tensor RandomRows(const Layout &layout, Index num_cols, int seed, float deviation = 1) {
  Tensor rows = Tensor::Frames(layout, {num_cols});
  rows.Upload(RandomTensor(layout.GetDevice(), rows.GetShape(), seed, deviation).ToHost());
  return rows;
}

TEST_ON_EACH_DEVICE(Losses, GradientsMatchFiniteDifferences) {
  const Layout frames(device, {5, 2, 3});
  const Labels labels(device, {{2, 2, 1}, {}, {3}});
  const Tensor am = RandomRows(frames, 4, 1), lm = RandomRows(labels.Rows(), 4, 2);
  for (const TransducerType type : kTypes) {
    const TransducerOptions options = BusyOptions(type);
    const PruneWindows windows = SmoothedTransducerLoss(am, lm, labels, options).windows;
    ExpectGradientsMatchFiniteDifferences(
        [&](const Inputs &x) { return SmoothedTransducerLoss(x[0], x[1], labels, options).losses; },
        {am, lm});
    ExpectGradientsMatchFiniteDifferences(
        [&](const Inputs &x) { return JoinerLogits(x[0], x[1], windows, x[2], x[3]); },
        {RandomRows(frames, 101, 3), RandomRows(labels.Rows(), 101, 4),
         RandomTensor(device, {3, 101}, 7, 0.1f), RandomTensor(device, {3}, 8)});
    ExpectGradientsMatchFiniteDifferences(
        [&](const Inputs &x) { return PrunedTransducerLoss(x[0], windows, labels, options); },
        {RandomRows(windows.Cells(), 4, 5)});
    ExpectGradientsMatchFiniteDifferences(
        [&](const Inputs &x) { return FullTransducerLoss(x[0], frames, labels, options); },
        {RandomRows(PruneWindows::Full(frames, labels).Cells(), 4, 6)});
  }
  ExpectGradientsMatchFiniteDifferences([&](const Inputs &x) { return CtcLoss(x[0], labels); },
                                        {am});
}

// The joiner's hidden layer, through an output layer that changes nothing.
Tensor JoinWindows(const Tensor &encoder, const Tensor &decoder, const PruneWindows &windows) {
  Device &device = encoder.GetDevice();
  const Index dim = encoder.NumCols();
  std::vector<float> identity(dim * dim);
  for (Index i = 0; i < dim; ++i) identity[i * dim + i] = 1;
  return JoinerLogits(encoder, decoder, windows, Tensor::FromHost(device, {dim, dim}, identity),
                      Tensor::Zeros(device, {dim}));
}

// A GPU takes these utterances at once, and the CPU in three groups.
TEST_OF_GRADIENTS(JoinerLogits, GroupsOfUtterances) {
  const Layout frames(device, {300, 0, 260, 20, 3});
  const Labels labels(device, {{2, 2, 1}, {1}, {3, 1, 2}, {1}, {}});
  const PruneWindows windows = PruneWindows::Full(frames, labels);
  ExpectGradientsMatchFiniteDifferences(
      [&](const Inputs &x) { return JoinerLogits(x[0], x[1], windows, x[2], x[3]); },
      {RandomFrames(device, {300, 0, 260, 20, 3}, {3}, 1),
       RandomFrames(device, {4, 2, 4, 2, 1}, {3}, 2), RandomTensor(device, {2, 3}, 3),
       RandomTensor(device, {2}, 4)});
}

// The gradient is linear in dy, so one that is split by cells must add up to that of the whole.
TEST_ON_EACH_DEVICE(JoinerLogits, CellsWithNoGradientChangeNothing) {
  const Layout frames(device, {300, 0, 260, 20, 3});
  const Labels labels(device, {{2, 2, 1}, {1}, {3, 1, 2}, {1}, {}});
  const PruneWindows windows = PruneWindows::Full(frames, labels);
  const Inputs x{
      RandomRows(frames, 9, 1).WithGradient(), RandomRows(labels.Rows(), 9, 2).WithGradient(),
      RandomTensor(device, {3, 9}, 3).WithGradient(), RandomTensor(device, {3}, 4).WithGradient()};
  const auto add_gradients = [&](const std::function<bool(Index cell, Index token)> &is_kept) {
    const Tensor dy = RandomRows(windows.Cells(), 3, 5);
    std::vector<float> values = dy.ToHost();
    for (Index i = 0; i < Size(values); ++i)
      if (!is_kept(i / 3, i % 3)) values[i] = 0;
    dy.Upload(values);
    Tape tape;
    JoinerLogits(x[0], x[1], windows, x[2], x[3]).Grad().Add(dy);
    tape.Backward();
    EXPECT_EQ(dy.ToHost(), values);
  };
  add_gradients([](Index, Index) { return true; });
  std::vector<std::vector<float>> whole;
  for (const Tensor &input : x) whole.push_back(input.Grad().Take().ToHost());

  // The first part has no cell of the first group, and some cells with no gradient for blank.
  const auto in_first_part = [](Index cell, Index token) {
    return cell >= 1200 && RandomKey(1).Uniform(cell) < 0.3f && (token > 0 || cell % 2 == 0);
  };
  add_gradients(in_first_part);
  add_gradients([&](Index cell, Index token) { return !in_first_part(cell, token); });
  for (Index i = 0; i < Size(x); ++i)
    EXPECT_TRUE(AllNearRelative(x[i].Grad().Take().ToHost(), whole[i], 1e-5)) << i;
}

TEST_ON_EACH_DEVICE(JoinerLogits, PairsEachFrameWithItsWindow) {
  const Layout frames(device, {1, 0, 3});
  const Labels labels(device, {{}, {1}, {1, 1, 1}});
  const Tensor encoder = Tensor::FromHost<float>(device, {4, 1}, {0.1f, 0.2f, 0.3f, 0.4f}, frames);
  const Tensor decoder =
      Tensor::FromHost<float>(device, {7, 1}, {1, 9, 9, -2, -1, 0, 2}, labels.Rows());
  std::vector<float> expected = {1.1f, -1.8f, -0.8f, -0.7f, 0.3f, 0.4f, 2.4f};
  for (float &value : expected) value = std::tanh(value);
  const PruneWindows windows(frames, labels, {1, 2, 2}, {0, 0, 1, 2});
  EXPECT_TRUE(AllNear(JoinWindows(encoder, decoder, windows).ToHost(), expected, 1e-6));
}

// The probability of every path from (t, u), one path at a time.
double SumEveryPath(const std::vector<float> &logits, const std::vector<Index> &transcript,
                    const TransducerOptions &options, Index t = 0, Index u = 0) {
  const Index num_rows = Size(transcript) + 1, num_frames = Size(logits) / kVocab / num_rows;
  if (t == num_frames) return u + 1 == num_rows ? 1 : 0;
  const auto probability = [&](Index row, Index token) {
    const float *z = &logits[(t * num_rows + row) * kVocab];
    double sum = 0;
    for (Index v = 0; v < kVocab; ++v) sum += std::exp(double{z[v]} - z[token]);
    return 1 / sum;
  };
  const double by_blank = probability(u, 0) * SumEveryPath(logits, transcript, options, t + 1, u);
  if (u + 1 == num_rows) return by_blank;
  double arc = probability(u, transcript[u]) *
               std::exp(options.delay_penalty * ((num_frames - 1) / 2.0 - t));
  if (options.type == TransducerType::kConstrained) arc *= probability(u + 1, 0);
  const Index next = options.type == TransducerType::kRegular ? t : t + 1;
  return by_blank + arc * SumEveryPath(logits, transcript, options, next, u + 1);
}

TEST_ON_EACH_DEVICE(TransducerLoss, FullLossSumsEveryPath) {
  for (const TransducerType type : kTypes) {
    for (const Index num_frames : {1, 2, 5}) {
      for (const auto &transcript : Transcripts{{}, {7}, {20, 1, 1, 4}}) {
        const Tensor logits =
            RandomFrames(device, {num_frames * (Size(transcript) + 1)}, {kVocab}, 1);
        const TransducerOptions options = BusyOptions(type);
        const Tensor loss = FullTransducerLoss(logits, Layout(device, {num_frames}),
                                               Labels(device, {transcript}), options);
        const float expected = -std::log(SumEveryPath(logits.ToHost(), transcript, options));
        EXPECT_TRUE(AllNear(loss.ToHost(), {expected}, 2e-5));
      }
    }
  }
}

// The smoothed, pruned and CTC losses of one utterance, and the gradients of their sum.
struct Outcome {
  std::vector<float> losses, am_gradient, lm_gradient;

  bool operator==(const Outcome &other) const {
    return losses == other.losses && am_gradient == other.am_gradient &&
           lm_gradient == other.lm_gradient;
  }
};

// An utterance's inputs depend only on its own sizes.
std::vector<Outcome> RunAllLosses(Device &device, const std::vector<Index> &num_frames,
                                  const Transcripts &transcripts, TransducerType type) {
  const Labels labels(device, transcripts);
  const auto input = [&](const Layout &layout, int seed) {
    std::vector<Matrix> utterances;
    utterances.reserve(layout.NumUtterances());
    for (Index b = 0; b < layout.NumUtterances(); ++b)
      utterances.push_back(RandomFrames(device, {layout.Length(b)}, {kVocab}, seed).Unpack()[0]);
    return Tensor::Pack(device, utterances, kVocab).WithGradient();
  };
  const Tensor am = input(Layout(device, num_frames), 1), lm = input(labels.Rows(), 2);
  Tape tape;
  const TransducerOptions options = BusyOptions(type);
  const SmoothedLoss smoothed = SmoothedTransducerLoss(am, lm, labels, options);
  const Inputs losses = {smoothed.losses,
                         PrunedTransducerLoss(JoinWindows(am, lm, smoothed.windows),
                                              smoothed.windows, labels, options),
                         CtcLoss(am, labels)};
  for (const Tensor &loss : losses)
    loss.Grad().Sum().Upload(std::vector<float>(num_frames.size(), 1));
  tape.Backward();

  const std::vector<Matrix> d_am = am.Grad().Take().Unpack(), d_lm = lm.Grad().Take().Unpack();
  std::vector<Outcome> outcomes(num_frames.size());
  for (Index b = 0; b < Size(outcomes); ++b) {
    for (const Tensor &loss : losses) outcomes[b].losses.push_back(loss.ToHost()[b]);
    outcomes[b].am_gradient.assign(d_am[b].Data(), d_am[b].Data() + d_am[b].NumElements());
    outcomes[b].lm_gradient.assign(d_lm[b].Data(), d_lm[b].Data() + d_lm[b].NumElements());
  }
  return outcomes;
}

TEST_ON_EACH_DEVICE(Losses, UtterancesDoNotDependOnTheirBatch) {
  const std::vector<Index> num_frames = {9, 0, 4, 2, 0, 6, 12};
  const Transcripts transcripts = {{3, 3, 5, 20},     {4, 2}, {}, {1, 2, 3, 4, 5}, {}, {8},
                                   {1, 2, 1, 2, 9, 9}};
  for (const TransducerType type : kTypes) {
    const std::vector<Outcome> batch = RunAllLosses(device, num_frames, transcripts, type);
    for (Index b = 0; b < Size(batch); ++b) {
      const Outcome alone = RunAllLosses(device, {num_frames[b]}, {transcripts[b]}, type)[0];
      EXPECT_TRUE(AllNear(batch[b].losses, alone.losses, 1e-5));
      EXPECT_TRUE(AllNear(batch[b].am_gradient, alone.am_gradient, 1e-5));
      EXPECT_TRUE(AllNear(batch[b].lm_gradient, alone.lm_gradient, 1e-5));
      if (num_frames[b] >= MinTransducerFrames(type, Size(transcripts[b]))) {
        EXPECT_TRUE(std::isfinite(alone.losses[0]) && std::isfinite(alone.losses[1]));
      } else {
        const Outcome nothing{std::vector<float>(3, INFINITY),
                              std::vector<float>(alone.am_gradient.size()),
                              std::vector<float>(alone.lm_gradient.size())};
        EXPECT_TRUE(batch[b] == nothing) << "utterance " << b;
      }
    }
    EXPECT_TRUE(RunAllLosses(device, {}, {}, type).empty());
  }
}

TEST(Losses, AreTheSameOnAnyNumberOfThreads) {
  const int usual = NumThreads();
  const auto run = [](int num_threads) {
    SetNumThreads(num_threads);
    return RunAllLosses(CpuDevice(), {400, 250, 300}, Transcripts(3, std::vector<Index>(30, 2)),
                        kTypes[0]);
  };
  EXPECT_TRUE(run(1) == run(3));
  SetNumThreads(usual);
}

TEST_ON_EACH_DEVICE(PruneWindows, HoldAPathWhateverTheOccupancies) {
  for (int seed = 0; seed < 90; ++seed) {
    const RandomKey key = RandomKey(3).With(seed);
    const TransducerOptions options{kTypes[seed % 3], 1 + key.Below(4, 0)};
    const Labels labels(device, {std::vector<Index>(key.Below(12, 1), 1)});
    const Layout frames(
        device, {MinTransducerFrames(options.type, Size(labels.Transcript(0))) + key.Below(6, 2)});
    const Layout nodes = PruneWindows::Full(frames, labels).Cells();
    const PruneWindows windows = PruneWindows::Around(
        RandomRows(nodes, 1, seed), RandomRows(nodes, 1, seed + 100), frames, labels, options);
    const Tensor loss =
        PrunedTransducerLoss(RandomRows(windows.Cells(), 2, 1), windows, labels, options);
    EXPECT_TRUE(std::isfinite(loss.ToHost()[0])) << "seed " << seed;
  }
}

TEST_ON_EACH_DEVICE(TransducerLoss, WindowsWithNoPathAreInfeasible) {
  const Labels labels(device, {{1, 2, 3}});
  const PruneWindows apart(Layout(device, {2}), labels, {2}, {0, 2});
  const Tensor logits = RandomRows(apart.Cells(), 4, 1).WithGradient();
  Tape tape;
  EXPECT_EQ(BackwardFromSum(tape, PrunedTransducerLoss(logits, apart, labels, {}))[0], INFINITY);
  EXPECT_EQ(TakeGradient(logits), std::vector<float>(16));
}

TEST_ON_EACH_DEVICE(Losses, OverwriteOnlyLogitsThatNothingElseHolds) {
  const Labels labels(device, {{}});
  const Layout frames(device, {3});
  for (const bool ctc : {false, true}) {
    const auto loss = [&](Tensor logits) {
      return ctc ? CtcLoss(std::move(logits), labels)
                 : FullTransducerLoss(std::move(logits), frames, labels, {});
    };
    Tensor logits = RandomRows(frames, kVocab, 1).WithGradient();
    const std::vector<float> values = logits.ToHost();
    Tape tape;
    BackwardFromSum(tape, loss(logits));
    EXPECT_EQ(logits.ToHost(), values);
    const std::vector<float> expected = TakeGradient(logits);

    const Gradient gradient = logits.Grad();
    const float *memory = logits.Data();
    BackwardFromSum(tape, loss(std::move(logits)));
    const Tensor in_place = gradient.Take();
    EXPECT_EQ(in_place.Data(), memory);
    EXPECT_EQ(in_place.ToHost(), expected);
  }
}

TEST_ON_EACH_DEVICE(Losses, ShowNanInItsOwnUtteranceOnly) {
  const Layout frames(device, {3, 3});
  const Labels labels(device, {{1}, {2}});
  const Tensor am = RandomRows(frames, kVocab, 1), lm = RandomRows(labels.Rows(), kVocab, 2);
  std::vector<float> values = am.ToHost();
  values[kVocab + 5] = NAN;
  am.Upload(values);
  const SmoothedLoss smoothed = SmoothedTransducerLoss(am, lm, labels, {});
  const Tensor pruned =
      PrunedTransducerLoss(JoinWindows(am, lm, smoothed.windows), smoothed.windows, labels, {});
  for (const Tensor &losses : {smoothed.losses, pruned, CtcLoss(am, labels)}) {
    EXPECT_TRUE(std::isnan(losses.ToHost()[0]));
    EXPECT_TRUE(std::isfinite(losses.ToHost()[1]));
  }
}

TEST(Losses, RefuseLabelsOutsideTheVocabulary) {
  EXPECT_THROW(Labels(CpuDevice(), {{1, 0}}), Error);
  const Labels labels(CpuDevice(), {{kVocab}});
  const Layout frames(CpuDevice(), {2});
  const Tensor two_rows = RandomRows(frames, kVocab, 1);
  EXPECT_THROW(CtcLoss(two_rows, labels), Error);
  EXPECT_THROW(SmoothedTransducerLoss(two_rows, two_rows, labels, {}), Error);
  EXPECT_THROW(FullTransducerLoss(two_rows, Layout(CpuDevice(), {1}), labels, {}), Error);
}

TEST(TransducerOptions, RefuseValuesOutOfRange) {
  for (const char *text :
       {"--prune-range=0", "--am-scale=0.8", "--lm-scale=-1", "--delay-penalty=-1"}) {
    TransducerOptions options;
    OptionSet set;
    options.Register(&set);
    set.ReadConfigText(text, "the test");
    EXPECT_THROW(options.Validate(), Error) << text;
  }
}

}  // namespace
}  // namespace jebena
