#pragma once

#include "interop/onnx/onnx_file.h"
#include "model/encoder_stream.h"
#include "model/model.h"

// The file that takes sherpa-onnx's filterbank, and gives the joiner's input or CTC's scores.
namespace jebena::to_onnx {

// For padded batches of whole utterances.
OnnxFile OfflineEncoderFile(const Model &model, bool is_ctc);

// For a chunk of each of several streams.
OnnxFile StreamingEncoderFile(const Model &model, bool is_ctc, const ChunkOptions &options);

}  // namespace jebena::to_onnx
