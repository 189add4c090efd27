#pragma once

#include <string>
#include <vector>

#include "base/file_kind.h"
#include "base/input.h"

namespace jebena {

// How a type is stored in Kaldi's tables. Each type specialises it beside its own definition:
//
//   template <>
//   struct Codec<Thing> : CodecBase<Thing> {
//     static Thing Read(Input &input);  // Takes exactly one object, its "\0B" included.
//     static void Write(const Thing &thing, bool binary, std::string *bytes);  // Appends one.
//   };
//
// Read's errors give the cause alone; the caller adds the utterance and the file.
template <class T>
struct Codec;

// What a file or an archive of the type counts as, when it replaces another.
template <class T>
inline constexpr FileKind kFileKindOf = FileKind::kMatrices;
template <>
inline constexpr FileKind kFileKindOf<int> = FileKind::kNumbers;
template <>
inline constexpr FileKind kFileKindOf<float> = FileKind::kNumbers;
template <>
inline constexpr FileKind kFileKindOf<std::vector<int>> = FileKind::kNumbers;

// Rethrows the Error being handled with `name` in front, unless it mentions that already.
[[noreturn]] void RethrowNaming(const std::string &name);

template <class T>
struct CodecBase {
  // Reads what a script line points to. A codec hides this with its own if its locations are more
  // than Kaldi names, or are better opened in another way.
  static T ReadAt(const std::string &location) {
    Input input(location);
    T value = Codec<T>::Read(input);
    input.Close();
    return value;
  }
};

template <>
struct Codec<int> : CodecBase<int> {
  static int Read(Input &input);
  static void Write(int value, bool binary, std::string *bytes);
};

template <>
struct Codec<float> : CodecBase<float> {
  static float Read(Input &input);
  static void Write(float value, bool binary, std::string *bytes);
};

template <>
struct Codec<std::vector<int>> : CodecBase<std::vector<int>> {
  static std::vector<int> Read(Input &input);
  static void Write(const std::vector<int> &values, bool binary, std::string *bytes);
};

// The words of a transcript, or the utterances of a speaker. Always text.
using Tokens = std::vector<std::string>;

template <>
inline constexpr FileKind kFileKindOf<Tokens> = FileKind::kWords;

template <>
struct Codec<Tokens> : CodecBase<Tokens> {
  static Tokens Read(Input &input);
  static void Write(const Tokens &tokens, bool binary, std::string *bytes);
};

}  // namespace jebena
