#pragma once

#include <string>

#include "recognizer/transcriber.h"

namespace jebena {

// The work of asr-calibrate. It logs how well confidences hold, as the options give them and after
// the fit, and writes the fit as an option.
void Calibrate(const std::string &model_path, const std::string &data_path,
               const std::string &output_name, RecognizerOptions options,
               const DataDirOptions &data_options);

}  // namespace jebena
