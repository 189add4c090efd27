#include "report/report.h"

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/option_range.h"
#include "base/option_set.h"
#include "base/strings.h"
#include "report/errors_section.h"
#include "report/html.h"
#include "report/scores_section.h"
#include "report/settings_section.h"
#include "report/training_section.h"

namespace jebena {
namespace {

std::string Page(const std::vector<Experiment> &experiments, const ReportOptions &options) {
  const Scores scores = ScoreExperiments(experiments, options.analysis);
  const bool compares = Size(experiments) > 1;
  std::vector<std::string> names, keys;
  std::string notes;
  for (const Experiment &experiment : experiments) {
    keys.push_back(ColourKey(Size(keys), experiment.name));
    names.push_back(Escaped(experiment.name));
    if (experiment.has_metrics && !experiment.has_final_model)
      notes += Note(Isolated(experiment.name) +
                    " has no final model: training is under way or stopped.");
  }
  const std::string heading =
      compares ? Element("h1", "Comparison of " + std::to_string(names.size()) + " experiments") +
                     Element("p class='legend'", Join(keys))
               : Element("h1", names[0]);
  return HtmlPage(Join(names, ", "),
                  heading + "\n" + notes + ScoresSection(scores) + PairedTestsSection(scores) +
                      SettingsSection(experiments) + TrainingSection(experiments) +
                      SpeakersSection(scores, options.num_speakers) + ErrorsSection(scores));
}

}  // namespace

void ReportOptions::Register(OptionSet *options) {
  options->Register("output", &output,
                    "The page to write. With it, every argument is an experiment to compare");
  options->Register("data", &data,
                    "The folder whose SET/utt2spk has the speakers of a SET.hyp, and whose "
                    "SET/text has its references if no SET.ref is beside it; by default the "
                    "data folder near <exp-dir>, as in a recipe");
  options->Register("num-speakers", &num_speakers,
                    "Speakers to list for each set, the worst first");
  analysis.Register(options);
}

void WriteReport(const std::vector<std::string> &arguments, const ReportOptions &options) {
  options.analysis.Check();
  CheckOptionRange("num-speakers", options.num_speakers, 0, 1e9);
  if (!options.data.empty() && !IsDirectory(options.data))
    JEBENA_ERROR << "--data names " << options.data << ", which is not a folder.";
  std::vector<std::string> folders = arguments;
  std::string output = options.output;
  if (output.empty() && Size(folders) > 1) {
    if (Size(folders) > 2 || IsDirectory(folders[1]))
      JEBENA_ERROR << "To compare experiments, name the page with --output, as in: asr-report "
                      "--output=comparison.html exp/a exp/b";
    output = folders[1];
    folders.pop_back();
  }
  const std::string page = Page(ReadExperiments(folders, options.data), options);
  Output file = output.empty() ? Output::ToPath(std::filesystem::path(folders[0]) / "report.html",
                                                FileKind::kHtml)
                               : Output(output, FileKind::kHtml);
  file.Write(page);
  file.Close();
  if (file.IsRegularFile()) JEBENA_LOG << "Wrote " << file.Name() << ".";
}

}  // namespace jebena
