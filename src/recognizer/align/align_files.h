#pragma once

#include <string>
#include <vector>

#include "recognizer/align/text_aligner.h"

namespace jebena {

enum class AlignmentFormat { kAuto, kCtm, kJson, kSrt, kVtt, kTextGrid };

struct AlignmentOptions {
  AlignmentFormat format = AlignmentFormat::kAuto;
  std::string output_dir;
  TextAlignerOptions aligner;
  EngineOptions engine;
  DataDirOptions data;
  RawOptions raw;

  void Register(OptionSet *options);
};

// All that asr-align does. The arguments are a data directory, or an audio file and a text file,
// and then perhaps the output. An utterance of a directory that cannot be aligned is left out, with
// a warning.
void AlignFiles(const std::string &model_path, const std::vector<std::string> &arguments,
                const AlignmentOptions &options);

}  // namespace jebena
