#include "recognizer/alignment.h"

#include "base/option_set.h"
#include "base/output.h"
#include "base/progress.h"
#include "recognizer/engine/run_inputs.h"
#include "recognizer/output/formatter.h"
#include "search/graph/aligner.h"
#include "text/text_normalizer.h"

namespace jebena {
namespace {

// The arguments must outlive the result. There is a text for each input.
BatchSearch AlignmentSearch(const Aligner &aligner, const std::vector<std::string> &texts) {
  return [&](const Tensor &encoded, const std::vector<Job *> &jobs) {
    std::vector<std::string> batch_texts;
    batch_texts.reserve(jobs.size());
    for (const Job *job : jobs) batch_texts.push_back(texts[job->origin.input]);
    Rankings results = aligner(encoded, batch_texts);
    for (Index i = 0; i < Size(jobs); ++i) jobs[i]->transcripts = std::move(results[i]);
  };
}

std::vector<Word> AlignedWords(const LoadedModel &model, const Job &job) {
  return TimeWords(job.transcripts.front(), model.TimelineOf(job.piece), model.GetModel().tokenizer,
                   /*by_character=*/false);
}

// Reading fails as soon as the input proves to be more than one signal of a few minutes.
Inputs LimitedForAlignment(const Inputs &inputs, double frames_per_second) {
  constexpr int kMaxMinutes = 5;
  Inputs limited = inputs;
  limited.open = [=](Index i) {
    return [=, read = inputs.open(i), num_frames = Index{0}]() mutable {
      FeatureBlock block = read();
      if (block.signals.size() > 1)
        JEBENA_ERROR << "A text is aligned with one signal, but --channel=each makes "
                     << block.signals.size() << " of " << inputs.name(i) << ".";
      num_frames += block.signals.front().NumRows();
      if (num_frames > (kMaxMinutes * 60 + 1) * frames_per_second)
        JEBENA_ERROR << "Cannot align " << inputs.name(i) << ": the audio lasts over "
                     << kMaxMinutes
                     << " minutes, and memory grows with the square of that. Align it in parts.";
      return block;
    };
  };
  return limited;
}

}  // namespace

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

  const BatchSearch align = AlignmentSearch(aligner, texts);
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
    for (const Word &word : AlignedWords(model, result)) output.Write(CtmFields(name, word) + "\n");
  };
  RunInputs(engine, model.InputsOf(dir), {&align}, {write, ThrowFault});
  if (num_aligned == 0) JEBENA_ERROR << "No utterance of " << dir.path << " can be aligned.";
  output.Close();
  JEBENA_LOG << "Aligned " << num_aligned << " of " << Size(texts) << " utterances.";
}

Passage AlignText(const Engine &engine, const Inputs &input, const std::string &text, Head head,
                  const std::string &lexicon) {
  const LoadedModel &model = engine.Loaded();
  const double frames_per_second = model.GetPauseFinder().FramesPerSecond();
  const std::vector<std::string> texts{TextNormalizer{/*unicode_form=*/"keep"}(text)};
  const Aligner aligner(model.GetModel(), head, lexicon, texts, "the text");
  const BatchSearch align = AlignmentSearch(aligner, texts);
  Passage passage;
  const auto take = [&](Session & /*session*/, const Job &result) {
    passage.end = result.piece.frames.end / frames_per_second;
    if (texts.front().empty()) return;
    if (result.transcripts.empty())
      JEBENA_ERROR << "Cannot align " << input.name(0) << ": the audio is "
                   << (result.is_silent ? "silent or " : "") << "too short for the text.";
    passage.words = AlignedWords(model, result);
  };
  RunInputs(engine, LimitedForAlignment(input, frames_per_second), {&align}, {take, ThrowFault});
  return passage;
}

}  // namespace jebena
