#include "recognizer/alignment.h"

#include "base/option_set.h"
#include "base/output.h"
#include "base/progress.h"
#include "recognizer/engine/run_inputs.h"
#include "recognizer/output/formatter.h"
#include "search/graph/aligner.h"

namespace jebena {

void AlignmentOptions::Register(OptionSet *options) {
  options->Register("lexicon", &lexicon,
                    "A pronunciation dictionary; without one, the model's tokeniser spells words");
  RegisterHead(options, &head, "The output to align with; auto is the CTC head if there is one");
  engine.Register(options);
  data.Register(options);
}

void AlignToCtm(const std::string &model_path, const std::string &data_path,
                const std::string &ctm_name, const AlignmentOptions &options) {
  const Engine engine(model_path, options.engine);
  const LoadedModel &model = engine.Loaded();
  const DataDir dir = DataDir::Read(data_path, Transcripts::kRequired, options.data);
  std::vector<std::string> texts;
  texts.reserve(dir.utterances.size());
  for (const Utterance &utterance : dir.utterances) texts.push_back(utterance.text);
  const Aligner aligner(model.GetModel(), options.head, options.lexicon, texts, dir.path + "/text");

  const BatchSearch align = [&](const Tensor &encoded, const std::vector<Job *> &jobs) {
    std::vector<std::string> batch_texts;
    batch_texts.reserve(jobs.size());
    for (const Job *job : jobs) batch_texts.push_back(texts[job->origin.input]);
    Rankings results = aligner(encoded, batch_texts);
    for (Index i = 0; i < Size(jobs); ++i) jobs[i]->transcripts = std::move(results[i]);
  };
  Output output(ctm_name, FileKind::kCtm);
  Progress progress("Aligning", Size(texts));
  Index num_aligned = 0;
  const auto write = [&](Session & /*session*/, const Job &result) {
    progress.Advance();
    const SignalName name = SignalName::OfUtterance(dir.utterances[result.origin.input]);
    if (result.transcripts.empty()) {
      JEBENA_WARN << "Leaving out " << name.line_start << ": its audio is "
                  << (result.is_silent ? "silent or " : "") << "too short for its transcript.";
      return;
    }
    ++num_aligned;
    for (const Word &word : TimeWords(result.transcripts.front(), model.TimelineOf(result.piece),
                                      model.GetModel().tokenizer, /*by_character=*/false))
      output.Write(CtmFields(name, word) + "\n");
  };
  RunInputs(engine, model.InputsOf(dir), {&align}, {write, ThrowFault});
  if (num_aligned == 0) JEBENA_ERROR << "No utterance of " << dir.path << " can be aligned.";
  output.Close();
  JEBENA_LOG << "Aligned " << num_aligned << " of " << Size(texts) << " utterances.";
}

}  // namespace jebena
