#pragma once

#include <string>

#include "base/matrix.h"
#include "io/codec.h"

// The feature files of HTK and Sphinx. As in Kaldi, an archive holds one whole file after each key.

namespace jebena {

// Big-endian: the number of frames (32 bits), the period (32), the bytes in a frame (16), the kind
// (16), and then float32 values by rows.
struct HtkMatrix {
  // A kind is a base in its low six bits, plus qualifiers.
  static constexpr int kMfcc = 6, kFbank = 7, kHasEnergy = 0100, kHasC0 = 020000;

  Matrix features;
  int period = 0;  // Between frames, in units of 100 ns.
  int kind = 0;
};

template <>
inline constexpr FileKind kFileKindOf<HtkMatrix> = FileKind::kOtherBinary;

template <>
struct Codec<HtkMatrix> : CodecBase<HtkMatrix> {
  static HtkMatrix Read(Input &input);
  static void Write(const HtkMatrix &matrix, bool binary, std::string *bytes);
};

// The number of values (32 bits), and then float32 values, 13 to a frame. It is little-endian,
// unless the size of the file says otherwise.
struct SphinxMatrix {
  Matrix features;
};

template <>
struct Codec<SphinxMatrix> : CodecBase<SphinxMatrix> {
  static SphinxMatrix Read(Input &input);
};

}  // namespace jebena
