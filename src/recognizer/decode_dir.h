#pragma once

#include <string>

#include "recognizer/output/result_writer.h"
#include "recognizer/transcriber.h"

namespace jebena {

struct DecodeOptions {
  RecognizerOptions recognizer;
  OutputOptions output;
  std::string costs_path;
  DataDirOptions data;

  void Register(OptionSet *options);
};

// The work of asr-decode. It stops at an utterance that cannot be read, and writes no
// `output_name`.
void DecodeDir(const std::string &model_path, const std::string &data_path,
               const std::string &output_name, const DecodeOptions &options);

}  // namespace jebena
