#pragma once

#include <string>

#include "model/encoder_stream.h"
#include "model/model.h"
#include "search/search_options.h"

namespace jebena {

class OptionSet;

struct OnnxExportOptions {
  Head head = Head::kAuto;
  bool offline = false;
  ChunkOptions chunks;
  bool any_band = false;
  std::string feature_config;

  void Register(OptionSet *options);
};

// Writes what sherpa-onnx loads: tokens.txt, with encoder.onnx, decoder.onnx and joiner.onnx for a
// transducer, or model.onnx for CTC. The files appear together. Throws, before it writes any, if
// the model cannot work there.
void ExportOnnx(const std::string &model_path, const std::string &dir,
                const OnnxExportOptions &options);

}  // namespace jebena
