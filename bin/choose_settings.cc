#include "data/settings/choose_settings.h"

#include "base/option_range.h"
#include "base/run_tool.h"
#include "base/shell_command.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Describes a training set that has a utt2dur, and chooses settings that suit it. It writes
fbank.conf, the options of asr-train as train.conf (or fine-tune.conf, for --init), and in "choices",
the order of a language model to try and whether to score words or characters.
Usage: choose-settings [options] <train-dir> <settings-dir>
 e.g.: choose-settings data/train settings)";

void Run(CommandLine &command_line) {
  int sample_rate = 0;
  bool is_fine_tuning = false;
  using Purpose = RecipeSettings::Purpose;
  Purpose purpose = Purpose::kAny;
  command_line.Register("sample-rate", &sample_rate, "Of the features, in Hz; 0 chooses");
  command_line.Register("fine-tuning", &is_fine_tuning, "Log only what applies under --init");
  command_line.RegisterChoice(
      "purpose", &purpose,
      {{"any", Purpose::kAny}, {"graph", Purpose::kGraph}, {"commands", Purpose::kCommands}},
      "graph if a language model will always be used; commands if other speech is to give nothing");
  const auto [train, directory] = command_line.Parse<2>();
  if (sample_rate != 0) CheckOptionRange("sample-rate", sample_rate, 4000, 1e6);

  const CorpusStatistics corpus = CorpusStatistics::Of(train);
  const RecipeSettings settings = RecipeSettings::Choose(corpus, sample_rate, purpose);
  settings.Write(directory);
  JEBENA_LOG << corpus.Describe();
  if (2 * corpus.seconds_too_long > corpus.seconds)
    JEBENA_WARN
        << "Most of the audio is in utterances of over 2 min, which training leaves out. "
        << "Cut them into sentences, with asr-segment or a manifest that gives their times.";
  if (is_fine_tuning) return;
  JEBENA_LOG << "The features are " << settings.num_mel_bins << " mel bins at "
             << settings.sample_rate << " Hz. --sample-rate sets another rate.";
  if (settings.num_epochs > 0)
    JEBENA_LOG << "For so few words, training takes " << settings.num_epochs
               << " epochs unless --num-epochs is given.";
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  jebena::PipeOptions::Global().allow = false;  // The directory may be a stranger's.
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
