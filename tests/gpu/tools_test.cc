#include <gmock/gmock.h>

#include "audio/audio_file.h"
#include "base/strings.h"
#include "support/devices.h"
#include "support/paths.h"
#include "support/speech_tools.h"
#include "support/waves.h"

namespace jebena {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class GpuTools : public SpeechToolTest {
 protected:
  static std::string Emulated() {
    return "export JEBENA_CUDA_BACK_END='" + EmulatedBackEndPath() + "'\n";
  }

  // Half a second of each of two recordings, and a very small network.
  std::string Train(const std::string &options, const std::string &directory) {
    Succeeds(R"(mkdir -p short; cp data/wav.scp short/
      printf '%s\n' 'u a 0.2 0.7' 'v b 0.2 0.6' > short/segments
      printf '%s\n' 'u one' 'v two' > short/text)");
    return "asr-train --embed-channels=2,2,2 --downsampling-factor=2 --encoder-dim=8 "
           "--encoder-unmasked-dim=8 --feedforward-dim=8 --num-heads=1 --num-encoder-layers=1 "
           "--cnn-module-kernel=3 --decoder-dim=8 --joiner-dim=8 --batch-seconds=0.6 "
           "--num-epochs=3 --augment-from-step=0 " +
           options + " short short digits " + directory + "\n";
  }

  std::vector<double> Column(const std::string &name, const std::string &directory) {
    std::vector<double> values;
    for (const std::string &text :
         SplitWords(Succeeds("sed -n 's/.*\"" + name + "\": *\\([^,}]*\\).*/\\1/p' " + directory +
                             "/metrics.jsonl")))
      values.push_back(std::stod(text));
    return values;
  }
};

TEST_F(GpuTools, DecodingGivesTheCpusWordsInBothPrecisions) {
  const std::string words =
      Succeeds("asr-transcribe --device=cpu --method=beam model digits/b.wav");
  EXPECT_EQ(Succeeds(Emulated() + "asr-transcribe --method=beam model digits/b.wav"), words);
  EXPECT_THAT(log_, HasSubstr("Using an emulated GPU (float32)."));
  EXPECT_EQ(Succeeds(Emulated() + "asr-transcribe --precision=bf16 model digits/b.wav"), words);
  EXPECT_THAT(log_, HasSubstr("(bf16)"));
}

TEST_F(GpuTools, StreamsOfSeveralFilesShareTheDevice) {
  const std::string stream =
      "asr-transcribe --streaming --num-threads=2 digits/causal-v1.safetensors digits/{a,b,c}.wav";
  EXPECT_EQ(Succeeds(Emulated() + stream), Succeeds("CUDA_VISIBLE_DEVICES= " + stream));
}

TEST_F(GpuTools, DecodingComputesFeaturesOnTheGpuUnlessToldNotTo) {
  const std::string faulty = Emulated() + "export JEBENA_EMULATED_FAULT=FbankOfFrames\n";
  const std::string parakeet =
      "asr-transcribe '" + DataPath("parakeet/model-v2.safetensors") + "' ";
  for (const std::string &command :
       {std::string("asr-decode model data -"), parakeet + "digits/c.wav"})
    Fails(faulty + command, "illegal memory access");
  const std::string words = Succeeds("CUDA_VISIBLE_DEVICES= " + parakeet + "digits/c.wav");
  EXPECT_EQ(Succeeds(Emulated() + parakeet + "digits/c.wav"), words);
  EXPECT_EQ(Succeeds(faulty + "JEBENA_HOST_FEATURES=1 " + parakeet + "digits/c.wav"), words);
}

TEST_F(GpuTools, PiecesOfAnyLengthsComeOutInOrder) {
  Succeeds(R"(mkdir pieces; cp data/wav.scp pieces/
    printf '%s\n' 'p a 0 0.9' 'q b 0 0.3' 'r b 0 0.7' 's c 0 0.02' 't c 0 0.3' 'u a 1 1.8' \
      > pieces/segments)");
  const std::string decode = "asr-decode --batch-seconds=1.1 --format=ctm model pieces - ";
  const std::string columns = "| cut -d ' ' -f 1-5";
  EXPECT_EQ(Succeeds(Emulated() + decode + columns),
            Succeeds("CUDA_VISIBLE_DEVICES= " + decode + columns));
}

TEST_F(GpuTools, AFileOfSeveralBlocksAndABadOneAreDecodedAsOnTheCpu) {
  scratch_.Write("bad.wav", "RIFF");
  // The first block ends within the speech.
  const Wave speech = ReadWave(DataPath("digits/c.wav"));
  Wave late{speech.sample_rate, Matrix(1, 120000 + speech.NumSamples())};
  std::copy_n(speech.samples.Data(), speech.NumSamples(), late.samples.Data() + 120000);
  scratch_.Write("long.wav", WavBytes(late));
  const std::string decode =
      "asr-transcribe --batch-seconds=2 digits/pauses-v1.safetensors long.wav bad.wav "
      "digits/b.wav ";
  const std::string words = Succeeds("CUDA_VISIBLE_DEVICES= " + decode + "|| true");
  EXPECT_THAT(words, ContainsRegex("long.wav\t[a-z]+"));
  EXPECT_EQ(Succeeds(Emulated() + decode + "|| true"), words);
  EXPECT_THAT(log_, HasSubstr("bad.wav"));
}

TEST_F(GpuTools, TrainingFollowsTheCpuAndResumesOnIt) {
  const std::string intervals = "--dev-steps=3 --checkpoint-steps=4 ";
  Succeeds(Train(intervals + "--device=cpu --precision=float32", "cpu"));
  Succeeds(Emulated() + Train(intervals + "--device=cuda --max-steps=5", "gpu"));
  Succeeds(Train(intervals + "--device=cpu --precision=float32", "gpu"));
  for (const char *name : {"step", "epoch", "loss", "dev_loss"}) {
    const std::vector<double> expected = Column(name, "cpu");
    ASSERT_GE(expected.size(), 2U);
    EXPECT_THAT(Column(name, "gpu"), testing::Pointwise(testing::DoubleNear(1e-3), expected))
        << name;
  }
}

TEST_F(GpuTools, AFailedStepIsNamedSavedAndReplayed) {
  const std::string options =
      "--objective=pruned-transducer,mmi --ctc-warmup-steps=0 --device=cuda --dev-steps=1000 ";
  const std::string faulty = Emulated() + "export JEBENA_EMULATED_FAULT=SumTransducerPaths\n";
  Succeeds(Emulated() + Train(options + "--max-steps=2", "exp") +
           "cp exp/checkpoint.safetensors before");
  Fails(faulty + Train(options, "exp"),
        "illegal memory access.* Step 3 has [0-9]+ frames .* in the utterances [uv]; "
        "asr-train --replay=exp/failed-step-3.safetensors");
  Succeeds("cmp before exp/checkpoint.safetensors; rm -r short digits");

  Fails(faulty + "asr-train --replay=exp/failed-step-3.safetensors",
        R"(CUDA failed in the kernel SumTransducerPaths on 1 tasks of size [0-9]+ \(SumLattice\))");
  Succeeds("asr-train --device=cpu --replay=exp/failed-step-3.safetensors");
  EXPECT_THAT(log_, ContainsRegex("exp/checkpoint.safetensors"));
  EXPECT_THAT(log_, ContainsRegex("ran to its end: loss [0-9.]+,"));
  Fails("asr-train --replay=before", "before.*jebena-");
}

TEST_F(GpuTools, RunningOutOfMemorySaysHowMuchAndWhatToLower) {
  Fails(Emulated() + "JEBENA_EMULATED_MIB=769 asr-transcribe --device=cuda model digits/b.wav",
        "Out of memory: [0-9]+ MiB more are needed.*--piece-seconds");
}

TEST_F(GpuTools, WithoutAUsableGpuAutoTakesTheCpuAndCudaIsAnError) {
  for (const std::string &setting : {std::string("export CUDA_VISIBLE_DEVICES=\n"),
                                     Emulated() + "export JEBENA_EMULATED_SM=70\n"}) {
    Succeeds(setting + "asr-transcribe --precision=bf16 --profile model digits/b.wav");
    // Only a GPU that is there is worth a line.
    if (setting.find("EMULATED") != std::string::npos) {
      EXPECT_THAT(log_, HasSubstr("Using the CPU. "));
    }
    EXPECT_THAT(log_, HasSubstr("Linear (bf16)"));
    Fails(setting + "asr-transcribe --device=cuda model digits/b.wav",
          "--device=cuda: .*--device=cpu");
  }
}

}  // namespace
}  // namespace jebena
