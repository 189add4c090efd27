#include "recognizer/decode_dir.h"

#include <fmt/format.h>

#include <optional>

#include "base/option_set.h"
#include "base/progress.h"
#include "base/strings.h"

namespace jebena {
namespace {

void WriteLists(const Transcriber &transcriber, const Inputs &inputs, const std::string &costs_path,
                Output *text) {
  std::optional<Output> costs;
  if (!costs_path.empty()) costs.emplace(costs_path, FileKind::kNumbers);
  Progress progress("Decoding", inputs.count);
  const auto write = [&](Index input, const std::vector<Transcript> &transcripts) {
    Index rank = 0;
    for (const Transcript &entry : transcripts) {
      const std::string id = inputs.name(input) + "-" + NumberToText(++rank);
      text->Write(id + (entry.words.empty() ? "" : " ") + entry.Text() + "\n");
      if (costs)
        costs->Write(id + fmt::format(" {:.3f} {:.3f}\n", entry.acoustic_cost, entry.lm_cost));
    }
    progress.Advance();
  };
  transcriber.List(inputs, write);
  text->Finish();
  if (costs) costs->Close();
}

// With a folder, the format applies to its files, and `output` gets text.
void WriteBest(const Transcriber &transcriber, const DataDir &dir, const Inputs &inputs,
               const OutputOptions &options, Output *output) {
  const auto name = [&](const Origin &origin) {
    return SignalName::OfUtterance(dir.utterances[origin.input]);
  };
  std::optional<ResultWriter> files;
  if (!options.directory.empty())
    files.emplace(options, name,
                  [&](const Origin &origin) { return FileNameFor(inputs.name(origin.input)); });
  ResultWriter lines(files ? ResultFormat::kText : options.format, name, output);
  Progress progress("Decoding", inputs.count);
  Listener listener;
  listener.heard = [&](const Origin &origin, const Passage &passage) {
    lines.Add(origin, passage);
    if (files) files->Add(origin, passage);
  };
  listener.finished = [&](const Origin &origin) {
    lines.Finish(origin);
    if (files) files->Finish(origin);
    progress.Advance();
  };
  transcriber.Transcribe(inputs, listener);
}

}  // namespace

void DecodeOptions::Register(OptionSet *options) {
  recognizer.Register(options);
  output.Register(options);
  options->Register("nbest", &recognizer.search.nbest,
                    "Above 1: the most lines for an utterance, with ids ID-1, ID-2...");
  options->Register("costs", &costs_path,
                    "With --nbest, write each line's id, acoustic cost and LM cost here");
  data.Register(options);
}

void DecodeDir(const std::string &model_path, const std::string &data_path,
               const std::string &output_name, const DecodeOptions &options) {
  const bool is_list = options.recognizer.search.nbest > 1;
  if (!options.costs_path.empty() && !is_list)
    JEBENA_ERROR << "--costs needs an --nbest of 2 or more.";
  if (is_list && (options.recognizer.is_streaming || options.output.format != ResultFormat::kText ||
                  !options.output.directory.empty()))
    JEBENA_ERROR << "--nbest takes no --streaming, --format or --output-dir.";
  if (is_list && options.recognizer.confidence.min_confidence != 0)
    JEBENA_ERROR << "--nbest takes no --min-confidence.";

  const Transcriber transcriber(model_path, options.recognizer);
  const DataDir dir = DataDir::Read(data_path, Transcripts::kIgnored, options.data);
  options.output.Check(dir.utterances.size() > 1);
  const Inputs inputs = transcriber.Loaded().InputsOf(dir);
  Output output(output_name, options.output.directory.empty() ? KindOf(options.output.format)
                                                              : FileKind::kWords);
  if (is_list)
    WriteLists(transcriber, inputs, options.costs_path, &output);
  else
    WriteBest(transcriber, dir, inputs, options.output, &output);
  output.Close();
}

}  // namespace jebena
