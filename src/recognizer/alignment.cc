#include "recognizer/alignment.h"

#include "base/option_set.h"
#include "base/output.h"
#include "base/progress.h"
#include "recognizer/formatter.h"
#include "search/aligner.h"

namespace jebena {

void AlignmentOptions::Register(OptionSet *options) {
  options->Register("lexicon", &lexicon,
                    "A pronunciation dictionary; without one, the model's tokeniser spells words");
  RegisterHead(options, &head, "The output to align with; auto is the CTC head if there is one");
  batch.Register(options);
  data.Register(options);
}

void AlignToCtm(const std::string &model_path, const std::string &data_path,
                const std::string &ctm_name, const AlignmentOptions &options) {
  const BatchRunner runner(model_path, options.batch);
  const DataDir dir = DataDir::Read(data_path, Transcripts::kRequired, options.data);
  std::vector<std::string> texts;
  texts.reserve(dir.utterances.size());
  for (const Utterance &utterance : dir.utterances) texts.push_back(utterance.text);
  const Aligner aligner(runner.GetModel(), options.head, options.lexicon, texts,
                        dir.path + "/text");

  const auto align = [&](const Tensor &encoded, const std::vector<Recognition> &items) {
    std::vector<std::string> batch_texts;
    batch_texts.reserve(items.size());
    for (const Recognition &item : items) batch_texts.push_back(texts[item.origin.input]);
    return aligner(encoded, batch_texts);
  };
  Output output(ctm_name, FileKind::kCtm);
  Progress progress("Aligning", Size(texts));
  Index num_aligned = 0;
  const auto write = [&](const Recognition &result) {
    progress.Advance();
    const SignalName name = SignalName::OfUtterance(dir.utterances[result.origin.input]);
    if (result.transcripts.empty()) {
      JEBENA_WARN << "Leaving out " << name.line_start << ": its audio is "
                  << (result.is_silent ? "silent or " : "") << "too short for its transcript.";
      return;
    }
    ++num_aligned;
    for (const Word &word : TimeWords(result.transcripts.front(), runner.TimelineOf(result.piece),
                                      runner.GetModel().tokenizer, /*by_character=*/false))
      output.Write(CtmFields(name, word) + "\n");
  };
  runner.Run(runner.InputsOf(dir), {}, align,
             {write, [](Index, const std::string &message) { JEBENA_ERROR << message; }});
  if (num_aligned == 0) JEBENA_ERROR << "No utterance of " << dir.path << " can be aligned.";
  output.Close();
  JEBENA_LOG << "Aligned " << num_aligned << " of " << Size(texts) << " utterances.";
}

}  // namespace jebena
