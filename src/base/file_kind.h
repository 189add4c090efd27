#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

namespace jebena {

// What a file holds, as far as its first bytes tell. An archive's binary and text forms are one
// kind.
enum class FileKind {
  kUnchecked,  // For writing only: a working file of our own, which may always be replaced.
  kModel,
  kOtherTensors,  // A checkpoint, or another toolkit's weights.
  kAudio,         // A recording, or an archive of them.
  kMatrices,      // Kaldi's matrices or vectors, with keys or without.
  kNumbers,       // A number for each key, or a lone one.
  kSymbols,       // Tokens or words, each with its number.
  kScript,        // Keys and offsets into archives.
  kAudioList,     // Keys and recordings, as in wav.scp.
  kWords,         // Lines of words, with ids or without. Any other text counts as this.
  kAlignments,    // align-text's.
  kErrorTable,    // compute-wer's, by utterance.
  kCtm,
  kSrt,
  kVtt,
  kJson,
  kHtml,
  kArpa,
  kFst,
  kCorpusFile,  // A manifest with a header, or a TextGrid.
  kProgram,     // A shell script or a file of options.
  kContainer,   // Compressed data, an archive of files or a document.
  kOtherBinary,
};

inline constexpr Index kFileKindHeadSize = 1 << 14;
// `head` is a whole file that is not empty, or its first kFileKindHeadSize bytes.
FileKind KindOfFile(std::string_view head);

bool IsText(FileKind kind);
// For messages, such as "a model".
const char *Describe(FileKind kind);

// Of recordings and videos, in lower case and with the dot.
const std::vector<std::string> &AudioExtensions();
bool HasAudioExtension(std::string_view path);

}  // namespace jebena
