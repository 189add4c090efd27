#include "report/report.h"

#include <filesystem>

#include "base/counted.h"
#include "base/error.h"
#include "base/files.h"
#include "base/option_set.h"
#include "report/decodes.h"
#include "report/errors_section.h"
#include "report/html.h"
#include "report/training_section.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

struct Scores {
  std::vector<ScoredSet> sets;
  std::vector<std::string> notes;

  void Warn(const std::string &note) {
    JEBENA_WARN << note;
    notes.push_back(note);
  }
};

void AddScore(const DecodeFiles &decode, const AnalysisOptions &options, Scores *scores) {
  const std::string &name = decode.name;
  if (!FileExists(decode.references))
    return scores->Warn(name + " is not scored, since neither " + name + ".ref nor " +
                        decode.references +
                        " exists. --data names the folder of data directories.");
  const std::vector<TextLine> references = ReadTextLines(decode.references);
  ErrorAnalysis errors = AnalyseErrors(references, ReadTextLines(decode.hypotheses), options);
  if (errors.total.sentences == 0)
    return scores->Warn(name + " is not scored, since it has none of the utterances of " +
                        decode.references + ".");
  if (errors.num_without_hypothesis > 0)
    scores->Warn(name + " leaves out " + Counted(errors.num_without_hypothesis, "utterance") +
                 " with no hypothesis.");
  if (errors.num_without_reference > 0)
    scores->Warn(name + " leaves out " + Counted(errors.num_without_reference, "utterance") +
                 " with no reference.");
  scores->sets.push_back({name, std::move(errors)});
}

// Links are kept, since a recipe's exp/ may be one to another disk, away from its data/.
fs::path AbsoluteFolder(const std::string &path) {
  return (fs::absolute(path) / "").lexically_normal().parent_path();
}

std::string Page(const std::string &experiment, const ReportOptions &options) {
  const fs::path folder = AbsoluteFolder(experiment);
  const std::string metrics = experiment + "/metrics.jsonl";
  const std::vector<DecodeFiles> decodes = FindDecodes(
      experiment,
      options.data.empty() ? (folder.parent_path().parent_path() / "data").string() : options.data);
  if (decodes.empty() && !FileExists(metrics))
    JEBENA_ERROR << experiment << " has neither metrics.jsonl nor a .hyp file. Give the folder "
                 << "that asr-train writes to, such as exp/CONFIG of a recipe.";

  const History history = FileExists(metrics) ? ReadHistory(metrics) : History();
  Scores scores;
  for (const DecodeFiles &decode : decodes) AddScore(decode, options.analysis, &scores);
  if (decodes.empty()) scores.notes.emplace_back("No set has been decoded: there is no .hyp file.");

  const std::string title = Escaped(folder.filename().native());
  std::string body = Element("h1", title) + "\n";
  if (FileExists(metrics) && !FileExists(experiment + "/final.safetensors"))
    body += Element("p class='note'", "There is no final model: training is under way or stopped.");
  return HtmlPage(title, body + ScoresSection(scores.sets, scores.notes) +
                             TrainingSection(history) + ErrorsSection(scores.sets));
}

}  // namespace

void ReportOptions::Register(OptionSet *options) {
  options->Register("data", &data,
                    "The folder whose SET/text has the references of a SET.hyp with no SET.ref "
                    "beside it; by default <exp-dir>/../../data, as in a recipe");
  analysis.Register(options);
}

void WriteReport(const std::string &experiment, const ReportOptions &options,
                 const std::string &output) {
  options.analysis.Check();
  if (!IsDirectory(experiment)) JEBENA_ERROR << "There is no folder " << experiment << ".";
  if (!options.data.empty() && !IsDirectory(options.data))
    JEBENA_ERROR << "--data names " << options.data << ", which is not a folder.";
  const std::string page = Page(experiment, options);
  Output file = output.empty()
                    ? Output::ToPath(fs::path(experiment) / "report.html", FileKind::kHtml)
                    : Output(output, FileKind::kHtml);
  file.Write(page);
  file.Close();
  if (file.IsRegularFile()) JEBENA_LOG << "Wrote " << file.Name() << ".";
}

}  // namespace jebena
