#include "loss/bigram_paths.h"

#include <numeric>

#include "device/launch.h"
#include "device/profile.h"
#include "loss/loss_math.h"

namespace jebena {
namespace kernels {

// A square matrix M, either dense, or as M(i, j) = sparse(i, j) + left[i] right[j].
struct BigramMatrix {
  Index size;
  const float *dense;    // Null in the other form.
  const Index *offsets;  // Column j has the entries offsets[j] to offsets[j + 1] - 1,
  const Index *sources;  // in these rows.
  const float *values, *left, *right;

  // y = x M
  template <class Lanes>
  JEBENA_DEVICE void Apply(Lanes lanes, const float *x, float *y) const {
    if (dense != nullptr) {
      return lanes.SumInto(
          size,
          [&](auto add) {
            for (Index i = 0; i < size; ++i) {
              const float weight = x[i], *row = dense + i * size;
              add([&](Index j) { return weight * row[j]; });
            }
          },
          [&](Index j, float sum) { y[j] = sum; });
    }
    const float backed_off = lanes.Sum(size, [&](Index i) { return x[i] * left[i]; });
    lanes.For(size, [&](Index j) {
      const auto term = [&](Index n) { return x[sources[n]] * values[n]; };
      float sum = backed_off * right[j];
      Index n = offsets[j];
      // Four terms at a time, so that the additions need not wait for each other.
      for (; n + 4 <= offsets[j + 1]; n += 4)
        sum += (term(n) + term(n + 1)) + (term(n + 2) + term(n + 3));
      for (; n < offsets[j + 1]; ++n) sum += term(n);
      y[j] = sum;
    });
  }
};

struct SumBigramPaths {
  static constexpr bool kTakesBlock = true;
  View logits;
  Boundaries frames;
  BigramMatrix forward, backward;
  const float *stay, *end, *exclusions;
  float *scratch;  // [utterances, 3, V]
  float *scales;   // [frames]: what each frame's A and B were divided by.
  float *slopes;   // Each frame's A, until the backward pass replaces it.
  double *log_totals;

  // e, up to a factor: the best token that the bigram can reach has 1.
  template <class Real>
  struct Emissions {
    const Real *z;
    const float *exclusions;
    float largest;
    JEBENA_INLINE float operator()(Index v) const { return Exp(z[v] + exclusions[v] - largest); }
  };

  template <class Lanes>
  JEBENA_DEVICE Emissions<typename Lanes::Real> EmissionsOf(Lanes lanes, Index t) const {
    const auto *z = lanes.Row(logits, t);
    return {z, exclusions,
            lanes.Largest(logits.stride, [&](Index v) { return z[v] + exclusions[v]; })};
  }

  template <class Lanes>
  JEBENA_DEVICE float LogNorm(Lanes lanes, Index t) const {
    const auto *z = lanes.Row(logits, t);
    return LogSumExp(lanes, logits.stride, [&](Index v) -> float { return z[v]; });
  }

  JEBENA_KERNEL(Index u) {
    const Index size = logits.stride;
    float *a = scratch + 3 * u * size, *s = a + size, *product = s + size;
    lanes.For(size, [&](Index w) {
      a[w] = 0;
      s[w] = w == 0 ? 1.0f : 0.0f;
    });
    double log_total = 0;
    for (Index t = frames.Begin(u); t < frames.End(u); ++t) {
      const auto e = EmissionsOf(lanes, t);
      const float blank = e(kBlankToken);
      forward.Apply(lanes, s, product);
      const float scale = lanes.Sum(size, [&](Index w) {
        a[w] = e(w) * (product[w] + stay[w] * a[w]);
        return s[w] = a[w] + blank * s[w];
      });
      lanes.For(size, [&](Index w) {
        s[w] /= scale;
        slopes[t * size + w] = a[w] /= scale;
      });
      lanes.Once([&] { scales[t] = scale; });
      log_total += log(double{scale}) + (double{e.largest} - LogNorm(lanes, t));
    }
    const float ending = lanes.Sum(size, [&](Index w) { return s[w] * end[w]; });
    lanes.Once([&] { log_totals[u] = log_total + log(double{ending}); });

    // Now a and b are the weights of all that can follow the states A and B.
    float *b = s;
    lanes.For(size, [&](Index w) { a[w] = b[w] = end[w] / ending; });
    for (Index t = frames.End(u) - 1; t >= frames.Begin(u); --t) {
      const auto e = EmissionsOf(lanes, t);
      const float log_norm = LogNorm(lanes, t), scale = scales[t], blank = e(kBlankToken) / scale;
      float *slope = slopes + t * size;
      const float not_blank = lanes.Sum(size, [&](Index w) {
        const float posterior = slope[w] * a[w];
        slope[w] = posterior - Exp(e.z[w] - log_norm);
        a[w] *= e(w) / scale;
        return posterior;
      });
      lanes.Once([&] { slope[kBlankToken] += 1 - not_blank; });
      backward.Apply(lanes, a, product);
      lanes.For(size, [&](Index w) {
        b[w] = product[w] + blank * b[w];
        a[w] = b[w] + stay[w] * a[w];
      });
    }
  }
};

}  // namespace kernels

namespace {

template <class Element>
Tensor BigramTable(Device &device, const std::vector<Element> &values) {
  return Tensor::FromHost(device, {Size(values)}, values);
}

// Calls visit(h, w, f(h, w)) for the pairs seen, but not for the end of a sentence.
template <class Visit>
void ForEachSeenPair(const TokenBigram &bigram, Visit visit) {
  for (Index h = 0; h < bigram.VocabSize(); ++h) {
    for (Index i = bigram.row_offsets[h]; i < bigram.row_offsets[h + 1]; ++i)
      if (bigram.columns[i] != 0) visit(h, bigram.columns[i], bigram.seen[i]);
  }
}

// A sparse entry costs about as much as 8 dense ones, and a column as much as 16 entries. The two
// dense matrices are never allowed more than 32 MiB.
bool DenseIsFaster(const TokenBigram &bigram) {
  const Index size = bigram.VocabSize();
  return size <= 2048 && size * size <= 8 * (Size(bigram.seen) + 16 * size);
}

}  // namespace

BigramPaths::BigramPaths(Device &device, const TokenBigram &bigram, Form form) {
  const Index size = bigram.VocabSize();
  std::vector<float> unigram = bigram.unigram;
  unigram[0] = 0;
  const bool is_dense = form == Form::kFastest ? DenseIsFaster(bigram) : form == Form::kDense;
  const auto transitions = [&](bool transposed) {
    const std::vector<float> &left = transposed ? unigram : bigram.backoff;
    const std::vector<float> &right = transposed ? bigram.backoff : unigram;
    const auto for_each_entry = [&](auto visit) {
      ForEachSeenPair(bigram, [&](Index h, Index w, float f) {
        visit(transposed ? w : h, transposed ? h : w, f);
      });
    };
    Transitions result;
    if (is_dense) {
      std::vector<float> dense(size * size);
      for (Index n = 0; n < size * size; ++n) dense[n] = left[n / size] * right[n % size];
      for_each_entry([&](Index i, Index j, float f) { dense[i * size + j] += f; });
      result.dense = BigramTable(device, dense);
      return result;
    }
    std::vector<Index> offsets(size + 1);
    for_each_entry([&](Index, Index j, float) { ++offsets[j + 1]; });
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::vector<Index> sources(offsets.back()), next = offsets;
    std::vector<float> values(offsets.back());
    for_each_entry([&](Index i, Index j, float f) {
      sources[next[j]] = i;
      values[next[j]++] = f;
    });
    result.offsets = BigramTable(device, offsets);
    result.sources = BigramTable(device, sources);
    result.values = BigramTable(device, values);
    result.left = BigramTable(device, left);
    result.right = BigramTable(device, right);
    return result;
  };
  forward_ = transitions(false);
  backward_ = transitions(true);

  // A confident token that no path can reach would scale all the others down to zero.
  std::vector<float> stay(size), end(size), exclusions(size);
  for (Index w = 0; w < size; ++w) {
    end[w] = static_cast<float>(bigram.Probability(w, 0));
    if (w == kBlankToken) continue;
    stay[w] = static_cast<float>(1 - bigram.Probability(w, w));
    if (unigram[w] == 0) exclusions[w] = -1e30f;
  }
  ForEachSeenPair(bigram, [&](Index, Index w, float f) {
    if (f > 0) exclusions[w] = 0;
  });
  stay_weights_ = BigramTable(device, stay);
  end_weights_ = BigramTable(device, end);
  exclusions_ = BigramTable(device, exclusions);
}

PathSums BigramPaths::Sum(const Tensor &logits) const {
  const OpScope scope("BigramPaths");
  Device &device = logits.GetDevice();
  const Layout &frames = logits.GetLayout();
  const Index size = logits.NumCols();
  JEBENA_CHECK_EQ(size, end_weights_.NumElements());
  const auto matrix = [size](const Transitions &m) -> kernels::BigramMatrix {
    if (m.dense) return {size, m.dense.Data(), nullptr, nullptr, nullptr, nullptr, nullptr};
    return {size,
            nullptr,
            m.offsets.Data<Index>(),
            m.sources.Data<Index>(),
            m.values.Data(),
            m.left.Data(),
            m.right.Data()};
  };
  PathSums sums(logits);
  const Tensor scratch = Tensor::Empty(device, {frames.NumUtterances(), 3, size});
  const Tensor scales = NumberPerFrame(frames);
  Launch(device, frames.NumUtterances(), kNodeCost * frames.MaxLength() * size,
         kernels::SumBigramPaths{logits.GetView(), frames.OnDevice(), matrix(forward_),
                                 matrix(backward_), stay_weights_.Data(), end_weights_.Data(),
                                 exclusions_.Data(), scratch.Data(), scales.Data(),
                                 sums.slopes.Data(), sums.log_totals.Data<double>()});
  return sums;
}

}  // namespace jebena
