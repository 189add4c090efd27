#pragma once

#include <string>
#include <vector>

#include "recognizer/output/result_writer.h"
#include "recognizer/transcriber.h"

namespace jebena {

struct TranscribeOptions {
  RecognizerOptions recognizer;
  OutputOptions output;
  bool writes_partials = false;

  void Register(OptionSet *options);
};

// The work of asr-transcribe, on files and folders. Returns false if a file failed, which is
// logged; the rest are done.
bool TranscribeAndPrint(const std::string &model_path, const std::vector<std::string> &arguments,
                        const TranscribeOptions &options);

}  // namespace jebena
