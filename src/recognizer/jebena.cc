#include "recognizer/jebena.h"

#include <algorithm>
#include <utility>

#include "base/mapped_file.h"
#include "base/option_set.h"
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
  for (const std::string &argument : arguments) flags.Apply(argument);
  return options;
}

// Words from a model that was written over meanwhile must not reach the caller.
void CheckModelFile(const Transcriber &transcriber) {
  if (const auto &file = transcriber.Runner().GetModel().mapped_file) file->CheckUnchanged();
}

Passage TranscribeWhole(const Transcriber &transcriber, const Inputs &inputs) {
  Passage whole;
  transcriber.Transcribe(inputs, {[&](const Origin &, const Passage &passage) {
                           whole.end = std::max(whole.end, passage.end);
                           whole.words.insert(whole.words.end(), passage.words.begin(),
                                              passage.words.end());
                         }});
  CheckModelFile(transcriber);
  std::stable_sort(whole.words.begin(), whole.words.end(),
                   [](const Word &a, const Word &b) { return a.start < b.start; });
  return whole;
}

}  // namespace

std::string Passage::Text() const {
  std::string text;
  for (const Word &word : words)
    text += (word.follows_space && !text.empty() ? " " : "") + word.text;
  return text;
}

struct Stream::State {
  std::vector<Passage> Accept(const float *samples, Index count, bool is_last) {
    if (has_ended) JEBENA_ERROR << "The stream has finished. Open another.";
    CheckSamples(samples, count);
    has_ended = is_last;
    std::vector<Passage> passages;
    for (StreamDecoder::Event &event :
         decoder->Accept(features.Accept(samples, count, is_last), is_last)) {
      if (event.kind == StreamDecoder::Event::Kind::kHole)
        WarnOfHole("The stream", event.passage.start, event.passage.end);
      if (!event.passage.words.empty()) passages.push_back(std::move(event.passage));
    }
    CheckModelFile(*transcriber);
    return passages;
  }

  std::shared_ptr<const Transcriber> transcriber;
  FeatureStream features;
  std::unique_ptr<StreamDecoder> decoder;
  bool has_ended = false;
};

Stream::Stream(std::unique_ptr<State> state) : state_(std::move(state)) {}
Stream::Stream(Stream &&) noexcept = default;
Stream &Stream::operator=(Stream &&) noexcept = default;
Stream::~Stream() = default;

std::vector<Passage> Stream::Accept(const float *samples, std::size_t count) {
  return state_->Accept(samples, count, /*is_last=*/false);
}

Passage Stream::Partial() const { return state_->decoder->Guess(); }

std::vector<Passage> Stream::Finish() { return state_->Accept(nullptr, 0, /*is_last=*/true); }

Recognizer::Recognizer(const std::string &model_path, const std::vector<std::string> &options)
    : Recognizer(Transcriber::MakeRecognizer(model_path, ParseOptions(options))) {}

Recognizer::Recognizer(std::shared_ptr<const Transcriber> transcriber)
    : transcriber_(std::move(transcriber)) {}

Passage Recognizer::Transcribe(const float *samples, std::size_t count, int sample_rate) const {
  return TranscribeWhole(*transcriber_, InputsOfSamples(samples, count, sample_rate,
                                                        transcriber_->Runner().FeatureSettings()));
}

Passage Recognizer::TranscribeFile(const std::string &path) const {
  return TranscribeWhole(*transcriber_, InputsOfFiles({path}, transcriber_->Options().audio,
                                                      transcriber_->Runner().FeatureSettings()));
}

void Recognizer::TranscribeFiles(const std::vector<std::string> &paths,
                                 const Listener &listener) const {
  Listener checked = listener;
  for (auto *callback : {&checked.heard, &checked.guessed}) {
    if (!*callback) continue;
    *callback = [this, inner = *callback](const Origin &origin, const Passage &passage) {
      CheckModelFile(*transcriber_);
      inner(origin, passage);
    };
  }
  transcriber_->Transcribe(
      InputsOfFiles(paths, transcriber_->Options().audio, transcriber_->Runner().FeatureSettings()),
      checked);
}

Stream Recognizer::OpenStream(int sample_rate) const {
  CheckSampleRate(sample_rate);
  return Stream(std::make_unique<Stream::State>(Stream::State{
      transcriber_, FeatureStream(transcriber_->Runner().FeatureSettings(), sample_rate),
      transcriber_->MakeStreamDecoder(/*reports_guesses=*/false)}));
}

}  // namespace jebena
