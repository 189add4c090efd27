#pragma once

#include <complex>
#include <vector>

#include "base/index.h"

namespace jebena {

// |DFT|^2 of real frames, unnormalised. Thread-safe.
//
// A vector holds one value from each of several frames. Working across frames vectorises every
// butterfly with no shuffles, and a frame's result does not depend on its neighbours.
class PowerSpectrum {
 public:
  explicit PowerSpectrum(Index length);

  // signal: [length], which is overwritten.  power: [length / 2], without the Nyquist bin.
  template <class Floats>
  void Compute(Floats *signal, Floats *power) const {
    if (roots_.empty())
      return ComputeAnyLength(reinterpret_cast<const float *>(signal),
                              sizeof(Floats) / sizeof(float), reinterpret_cast<float *>(power));
    TransformPairs(signal);
    SplitPairs(signal, power);
  }

 private:
  using Root = std::complex<float>;

  template <class Floats>
  static void StoreProduct(const Floats &real, const Floats &imag, const Root &root, Floats *z) {
    const float cosine = root.real(), sine = root.imag();
    z[0] = real * cosine - imag * sine;
    z[1] = real * sine + imag * cosine;
  }

  // Two steps of radix 2 at once, on four complex numbers that lie `step` vectors apart.
  template <bool kTurns, class Floats>
  void Butterfly(Floats *a, Index step, Index turn) const {
    Floats *b = a + step, *c = b + step, *d = c + step;
    const Floats even_real = a[0] + c[0], even_imag = a[1] + c[1];
    const Floats odd_real = b[0] + d[0], odd_imag = b[1] + d[1];
    const Floats real = a[0] - c[0], imag = a[1] - c[1];
    const Floats turned_real = b[1] - d[1], turned_imag = d[0] - b[0];  // -i (b - d)
    const auto store = [&](const Floats &x, const Floats &y, Index multiple, Floats *z) {
      if (kTurns) return StoreProduct(x, y, roots_[multiple * turn], z);
      z[0] = x;
      z[1] = y;
    };
    a[0] = even_real + odd_real;
    a[1] = even_imag + odd_imag;
    store(even_real - odd_real, even_imag - odd_imag, 2, b);
    store(real + turned_real, imag + turned_imag, 1, c);
    store(real - turned_real, imag - turned_imag, 3, d);
  }

  // The DFT of z(n) = x(2n) + i x(2n + 1), in place, by decimation in frequency. The result is in
  // bit-reversed order.
  template <class Floats>
  void TransformPairs(Floats *signal) const {
    Floats *const end = signal + length_;
    Index span = length_ / 2;
    for (Index stride = 2; span >= 4; span /= 4, stride *= 4) {
      for (Floats *z = signal; z < end; z += 2 * span) {
        Butterfly<false>(z, span / 2, 0);
        for (Index k = 1; k < span / 4; ++k) Butterfly<true>(z + 2 * k, span / 2, k * stride);
      }
    }
    for (Floats *z = signal; span == 2 && z < end; z += 4) {
      const Floats real = z[0] - z[2], imag = z[1] - z[3];
      z[0] += z[2];
      z[1] += z[3];
      z[2] = real;
      z[3] = imag;
    }
  }

  // The even samples' DFT is E(k) = (Z(k) + Z*(-k)) / 2, the odd ones' is O(k) = (Z(k) - Z*(-k)) /
  // 2i. Then X(k) = E(k) + root(k) O(k), and X*(length / 2 - k) is their difference.
  template <class Floats>
  void SplitPairs(const Floats *pairs, Floats *power) const {
    const Index half = length_ / 2;
    power[0] = (pairs[0] + pairs[1]) * (pairs[0] + pairs[1]);
    for (Index k = 1; k <= half / 2; ++k) {
      const Floats *z = pairs + 2 * bit_reversed_[k], *mirror = pairs + 2 * bit_reversed_[half - k];
      const Floats even_real = z[0] + mirror[0], even_imag = z[1] - mirror[1];
      Floats odd[2];
      StoreProduct<Floats>(z[1] + mirror[1], mirror[0] - z[0], roots_[k], odd);
      const Floats real = even_real + odd[0], imag = even_imag + odd[1];
      const Floats mirror_real = even_real - odd[0], mirror_imag = even_imag - odd[1];
      power[k] = 0.25f * (real * real + imag * imag);
      power[half - k] = 0.25f * (mirror_real * mirror_real + mirror_imag * mirror_imag);
    }
  }

  void ComputeAnyLength(const float *signal, Index num_lanes, float *power) const;

  Index length_;
  // For powers of two.
  std::vector<Root> roots_;  // exp(-2 pi i k / length)
  std::vector<Index> bit_reversed_;
};

}  // namespace jebena
