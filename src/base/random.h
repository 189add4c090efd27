#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

#include "base/index.h"

namespace jebena {

// Counter-based random numbers. A key is narrowed step by step, as in
// RandomKey(seed).With(step).With("dropout").With(utterance_id), and draw number i is a pure
// function of the key and i. So masks are the same on any device, in any batch and after a restart.
class RandomKey {
 public:
  JEBENA_INLINE explicit constexpr RandomKey(std::uint64_t seed = 0) : state_(seed) {}

  JEBENA_INLINE constexpr RandomKey With(std::uint64_t value) const {
    return RandomKey(Mix(Mix(state_ + kGoldenRatio) ^ value));
  }
  RandomKey With(std::string_view text) const { return With(Hash(text)); }

  // FNV-1a, which unlike std::hash is the same everywhere.
  static constexpr std::uint64_t Hash(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return hash;
  }

  JEBENA_INLINE constexpr std::uint64_t Bits(Index i) const {
    return Mix(state_ + kGoldenRatio * static_cast<std::uint64_t>(i + 1));
  }
  // In [0, 1).
  JEBENA_INLINE constexpr float Uniform(Index i) const {
    return static_cast<float>(static_cast<std::int32_t>(Bits(i) >> 40)) * 0x1p-24f;
  }
  // Draws of a second kind, in [0, 1), whose 32-bit arithmetic vectorises on any processor. The
  // mixing is the finaliser of MurmurHash3 (Appleby, 2011), with half of the key before each round.
  JEBENA_INLINE constexpr float QuickUniform(std::uint32_t i) const {
    std::uint32_t x = i * 0x9e3779b9U + static_cast<std::uint32_t>(state_);
    x = (x ^ (x >> 16)) * 0x85ebca6bU + static_cast<std::uint32_t>(state_ >> 32);
    x = (x ^ (x >> 13)) * 0xc2b2ae35U;
    return static_cast<float>(static_cast<std::int32_t>(x >> 8)) * 0x1p-24f;
  }
  // In 0..count-1.
  JEBENA_INLINE constexpr Index Below(Index count, Index i) const {
    return static_cast<Index>(Bits(i) % static_cast<std::uint64_t>(count));
  }
  // Standard normal, by the Box-Muller transform of two parts of one draw.
  JEBENA_INLINE float Normal(Index i) const {
    const float turn = static_cast<float>(Bits(i) & 0xffffff) * 0x1p-24f;
    return sqrtf(-2 * logf(1 - Uniform(i))) * cosf(6.2831853f * turn);
  }

 private:
  static constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

  // The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
  JEBENA_INLINE static constexpr std::uint64_t Mix(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  std::uint64_t state_;
};

}  // namespace jebena
