#pragma once

#include "interop/onnx/layers.h"
#include "model/network.h"

// sherpa-onnx takes a frame of the encoder to last 40 ms, and times its tokens so. An encoder of
// 80 ms therefore gives a second frame after each, which changes no transcript.
namespace jebena::to_onnx {

// What the encoder's file gives, from its frames.
struct HeadOutput {
  Frames frames;
  Index dim;
};
HeadOutput CtcLogProbabilities(const Module &root, const Network &network, const Frames &encoded);
HeadOutput JoinerInput(const Module &root, const Network &network, const Frames &encoded);

// The transducer's other two files.
OnnxFile DecoderFile(const Network &network);
OnnxFile JoinerFile(const Network &network);

}  // namespace jebena::to_onnx
