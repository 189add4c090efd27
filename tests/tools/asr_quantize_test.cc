#include <gmock/gmock.h>

#include "support/speech_tools.h"

namespace jebena {
namespace {

class AsrQuantize : public SpeechToolTest {};

TEST_F(AsrQuantize, AReleasedFileStillDecodes) {
  EXPECT_EQ(Succeeds("asr-decode digits/int8-v1.safetensors data -"), scratch_.Read("data/text"));
}

TEST_F(AsrQuantize, Int8GivesTheWords) {
  Succeeds("asr-quantize model small");
  for (const std::string arguments :
       {"small", "--precision=int8 model", "--precision=float32 small", "--method=beam small",
        "--head=ctc small", "--batch-seconds=0.1 --num-threads=3 small"})
    EXPECT_EQ(Succeeds("asr-decode " + arguments + " data -"), scratch_.Read("data/text"))
        << arguments;
  EXPECT_EQ(Succeeds("asr-align small data -"),
            Succeeds("asr-align --precision=int8 model data -"));
  EXPECT_EQ(Succeeds("asr-transcribe <(cat small) digits/a.wav"),
            Succeeds("sed -n 's/^a //p' data/text"));
  EXPECT_LT(scratch_.Read("small").size(), scratch_.Read("model").size() * 2 / 3);
  EXPECT_THAT(Succeeds("asr-info model"), testing::HasSubstr("weights: float32\n"));
  EXPECT_THAT(Succeeds("asr-info --tensors small"),
              testing::AllOf(testing::HasSubstr("weights: int8 ("),
                             testing::HasSubstr("joiner.encoder_proj.weight [32, 40] int8\n")));
}

TEST_F(AsrQuantize, TheProfileShowsWhichProductsRan) {
  Succeeds("asr-quantize model small; asr-transcribe --profile small digits/a.wav");
  EXPECT_THAT(log_, testing::HasSubstr("\nLinear (int8) "));
  Succeeds("asr-transcribe --profile --precision=float32 small digits/a.wav");
  EXPECT_THAT(log_, testing::HasSubstr("\nLinear "));
  EXPECT_THAT(log_, testing::Not(testing::HasSubstr("int8")));
}

TEST_F(AsrQuantize, RefusesWhatCannotWork) {
  Succeeds("asr-quantize model small; cp model copy; head -c -1 small > short");
  Fails("asr-quantize small again", "small is quantised already");
  Fails("asr-quantize copy ./copy", "copy, which this command reads");
  Fails("asr-transcribe short digits/a.wav", "short is damaged.*truncated");
  Fails("asr-transcribe --precision=int8 --device=cuda model digits/a.wav", "int8.*CPU only");
  Fails("asr-train --precision=int8 data data digits exp", "int8 is for decoding only");
  std::string bytes = scratch_.Read("small");
  bytes[bytes.size() / 2] ^= 1;
  scratch_.Write("flipped", bytes);
  Fails("asr-transcribe flipped digits/a.wav", "flipped is damaged.*checksum");
  Succeeds("cmp model copy; test ! -e again");
}

}  // namespace
}  // namespace jebena
