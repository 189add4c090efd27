#include "recognizer/jebena.h"

#include <algorithm>
#include <utility>

#include "base/log_sink.h"
#include "base/option_set.h"
#include "base/strings.h"
#include "recognizer/align/text_aligner.h"
#include "recognizer/audio_sources.h"
#include "recognizer/transcriber.h"

namespace jebena {
namespace {

class Flags : public OptionSet {
 public:
  using OptionSet::Apply;
};

RecognizerOptions ParseOptions(const std::vector<std::string> &arguments) {
  RecognizerOptions options;
  Flags flags;
  options.Register(&flags);
  options.audio.Register(&flags);
  constexpr std::string_view kHotword = "--hotword=";
  for (const std::string &argument : arguments) {
    if (StartsWith(argument, kHotword))
      options.search.hotword_phrases.push_back(argument.substr(kHotword.size()));
    else
      flags.Apply(argument);
  }
  return options;
}

}  // namespace

void SetLogSink(LogSink sink) { RedirectLog(std::move(sink)); }

std::string Passage::Text() const {
  std::string text;
  for (const Word &word : words)
    text += (word.follows_space && !text.empty() ? " " : "") + word.text;
  return text;
}

void Passage::Append(const Passage &later) {
  end = std::max(end, later.end);
  words.insert(words.end(), later.words.begin(), later.words.end());
  tags.insert(tags.end(), later.tags.begin(), later.tags.end());
  is_rejected = (is_rejected || later.is_rejected) && words.empty() && tags.empty();
}

AudioSource AudioSource::File(std::string path) { return {std::move(path)}; }

AudioSource AudioSource::Samples(const float *samples, std::size_t count, int sample_rate,
                                 int num_channels) {
  return {std::nullopt, samples, count, sample_rate, num_channels};
}

struct Stream::State {
  State(std::shared_ptr<const Transcriber> owner, int sample_rate)
      : transcriber(std::move(owner)),
        features(transcriber->Loaded().FeatureSettings(), sample_rate),
        session(transcriber->GetEngine(), transcriber->ForStream(/*reports_guesses=*/false)) {}

  std::vector<Passage> Accept(const float *samples, Index count, bool is_last) {
    if (has_ended) JEBENA_ERROR << "The stream has finished, or failed. Open another.";
    CheckSamples(samples, count);
    has_ended = true;  // For good, if what follows throws: its audio would be missing.
    std::vector<Job> jobs = session.Accept(features.Accept(samples, count, is_last), is_last);
    transcriber->GetEngine().RunAll(&jobs);
    std::vector<Passage> passages;
    for (Job &job : jobs) {
      if (!job.fault.empty()) JEBENA_ERROR << "Cannot decode the stream. " << job.fault;
      for (Event &event : session.Conclude(std::move(job))) {
        WarnIfWordsAreMissing("The stream", event);
        if (!event.passage.IsEmpty()) passages.push_back(std::move(event.passage));
      }
    }
    has_ended = is_last;
    return passages;
  }

  std::shared_ptr<const Transcriber> transcriber;
  FeatureStream features;
  Session session;
  bool has_ended = false;
};

Stream::Stream(std::unique_ptr<State> state) : state_(std::move(state)) {}
Stream::Stream(Stream &&) noexcept = default;
Stream &Stream::operator=(Stream &&) noexcept = default;
Stream::~Stream() = default;

std::vector<Passage> Stream::Accept(const float *samples, std::size_t count) {
  return state_->Accept(samples, count, /*is_last=*/false);
}

Passage Stream::Partial() const { return state_->has_ended ? Passage() : state_->session.Guess(); }

std::vector<Passage> Stream::Finish() { return state_->Accept(nullptr, 0, /*is_last=*/true); }

Recognizer::Recognizer(const std::string &model_path, const std::vector<std::string> &options)
    : Recognizer(Transcriber::MakeRecognizer(model_path, ParseOptions(options))) {}

Recognizer::Recognizer(std::shared_ptr<const Transcriber> transcriber)
    : transcriber_(std::move(transcriber)) {}

Passage Recognizer::Transcribe(const float *samples, std::size_t count, int sample_rate) const {
  return Transcribe(AudioSource::Samples(samples, count, sample_rate));
}

Passage Recognizer::TranscribeFile(const std::string &path) const {
  return Transcribe(AudioSource::File(path));
}

Passage Recognizer::Transcribe(const AudioSource &audio, const CancelFlag *cancel) const {
  BatchResult result = std::move(TranscribeBatch({audio}, cancel).front());
  if (!result.error.empty()) JEBENA_ERROR << result.error;
  return std::move(result.passage);
}

std::vector<BatchResult> Recognizer::TranscribeBatch(const std::vector<AudioSource> &inputs,
                                                     const CancelFlag *cancel) const {
  std::vector<BatchResult> results(inputs.size());
  Listener listener;
  listener.heard = [&](const Origin &origin, const Passage &passage) {
    ThrowIfCancelled(cancel);
    results[origin.input].passage.Append(passage);
  };
  listener.failed = [&](std::size_t input, const std::string &message) {
    results[input] = {{}, message};
  };
  transcriber_->Transcribe(InputsOfSources(inputs, transcriber_->Options().audio,
                                           transcriber_->Loaded().FeatureSettings(), cancel),
                           listener);
  for (BatchResult &result : results)
    std::stable_sort(result.passage.words.begin(), result.passage.words.end(),
                     [](const Word &a, const Word &b) { return a.start < b.start; });
  return results;
}

void Recognizer::TranscribeFiles(const std::vector<std::string> &paths,
                                 const Listener &listener) const {
  transcriber_->Transcribe(
      InputsOfFiles(paths, transcriber_->Options().audio, transcriber_->Loaded().FeatureSettings()),
      listener);
}

Passage Recognizer::Align(const AudioSource &audio, const std::string &text,
                          const std::string &lexicon, const CancelFlag *cancel) const {
  const RecognizerOptions &options = transcriber_->Options();
  const std::vector<AudioSource> sources{audio};
  const Alignment alignment =
      TextAligner(transcriber_->GetEngine(), {lexicon, options.search.head})
          .Align(InputsOfSources(sources, options.audio, transcriber_->Loaded().FeatureSettings(),
                                 cancel),
                 text, "the text");
  Passage whole{0, alignment.seconds, {}};
  for (const Passage &paragraph : alignment.paragraphs)
    whole.words.insert(whole.words.end(), paragraph.words.begin(), paragraph.words.end());
  return whole;
}

Stream Recognizer::OpenStream(int sample_rate) const {
  CheckSampleRate(sample_rate);
  WarnIfNarrowBand("the stream", sample_rate, transcriber_->Loaded().FeatureSettings());
  return Stream(std::make_unique<Stream::State>(transcriber_, sample_rate));
}

}  // namespace jebena
