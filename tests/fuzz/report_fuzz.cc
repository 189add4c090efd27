// An experiment's metrics, settings and speakers, as asr-report reads them.
#include "fuzz/harness.h"
#include "report/scores_section.h"
#include "report/settings_section.h"
#include "report/training_section.h"

namespace jebena {

std::vector<std::string> Seeds() {
  return {R"({"step": 1, "loss": 2, "ctc_loss": 1, "audio_seconds": 9, "elapsed_seconds": 1}
{"step": 2, "loss": null, "dev_loss": 0.1, "dev_wer": 50, "final_dev_wer": 4, "first_step": 2}
)",
          "--encoder=conformer\n--num_heads=4 # Few.\n--streaming\n", "a ann\nb bob\n",
          "--encoder=unknown\n"};
}

void Fuzz(const std::string &bytes) {
  const Scratch &scratch = FuzzScratch();
  scratch.Write("exp/test.ref", "a YES\nb NO\n");
  scratch.Write("exp/test.hyp", "a YES\nb YES\n");
  for (const char *name : {"exp/inputs", "exp/decode.conf", "data/test/utt2spk"})
    scratch.Write(name, bytes);
  scratch.Write("exp/metrics.jsonl", "{\"step\": 1}\n" + bytes);
  MustSucceed([&] {
    const std::vector<Experiment> experiments =
        ReadExperiments({scratch.Path("exp")}, scratch.Path("data"));
    SettingsSection(experiments);
    TrainingSection(experiments);
    SpeakersSection(ScoreExperiments(experiments, {}), 10);
  });
}

}  // namespace jebena
