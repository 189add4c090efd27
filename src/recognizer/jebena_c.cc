#include "recognizer/jebena_c.h"

#include <cstdio>
#include <new>
#include <utility>

#include "base/command_line.h"
#include "base/error.h"
#include "base/out_of_memory.h"
#include "recognizer/jebena.h"

struct JebenaCancelFlag {
  jebena::CancelFlag is_set{false};
};

struct JebenaRecognizer {
  jebena::Recognizer recognizer;
};

struct JebenaStream {
  jebena::Stream stream;
};

namespace jebena {
namespace {

// Of a fixed size, so that a lack of memory can be reported too.
thread_local char last_error[8192] = "";

JebenaStatus Failure(JebenaStatus status, const char *message) {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

template <class T>
T *NotNull(T *pointer, const char *name) {
  if (pointer == nullptr) JEBENA_ERROR << "The " << name << " is a null pointer.";
  return pointer;
}

// Hands the caller what `make` returns, and turns exceptions into a status.
template <class T, class Make>
JebenaStatus Deliver(T **out, const Make &make) {
  try {
    *NotNull(out, "place for the result") = nullptr;
    *out = make();
    return kJebenaOk;
  } catch (const Cancelled &error) {
    return Failure(kJebenaCancelled, error.what());
  } catch (const OutOfMemory &error) {
    return Failure(kJebenaOutOfMemory, error.what());
  } catch (const std::bad_alloc &) {
    return Failure(kJebenaOutOfMemory, "Out of memory.");
  } catch (const std::runtime_error &error) {
    return Failure(kJebenaError, error.what());
  } catch (const std::exception &error) {
    return Failure(kJebenaBug, error.what());
  }
}

// A JebenaResult, with the storage that it points to.
class OwnedResult : public JebenaResult {
 public:
  explicit OwnedResult(std::vector<BatchResult> results)
      : JebenaResult{},
        results_(std::move(results)),
        texts_(results_.size()),
        words_(results_.size()),
        tags_(results_.size()) {
    for (std::size_t i = 0; i < results_.size(); ++i) {
      const auto &[passage, error] = results_[i];
      texts_[i] = passage.Text();
      for (const Word &word : passage.words)
        words_[i].push_back(
            {word.text.c_str(), word.start, word.end, word.confidence, word.follows_space});
      for (const std::string &tag : passage.tags) tags_[i].push_back(tag.c_str());
      passages_.push_back({texts_[i].c_str(), passage.start, passage.end, words_[i].data(),
                           words_[i].size(), error.empty() ? nullptr : error.c_str(),
                           tags_[i].data(), tags_[i].size(), passage.is_rejected});
    }
    passages = passages_.data();
    num_passages = passages_.size();
  }
  OwnedResult(const OwnedResult &) = delete;
  OwnedResult &operator=(const OwnedResult &) = delete;

 private:
  std::vector<BatchResult> results_;
  std::vector<std::string> texts_;
  std::vector<std::vector<JebenaWord>> words_;
  std::vector<std::vector<const char *>> tags_;
  std::vector<JebenaPassage> passages_;
};

JebenaResult *NewResult(std::vector<Passage> passages) {
  std::vector<BatchResult> results;
  results.reserve(passages.size());
  for (Passage &passage : passages) results.push_back({std::move(passage)});
  return new OwnedResult(std::move(results));
}

AudioSource FromC(const JebenaAudio *audio) {
  if (NotNull(audio, "audio")->path == nullptr)
    return AudioSource::Samples(audio->samples, audio->count, audio->sample_rate,
                                audio->num_channels == 0 ? 1 : audio->num_channels);
  if (audio->samples != nullptr) JEBENA_ERROR << "The audio has both a path and samples.";
  return AudioSource::File(audio->path);
}

const CancelFlag *FromC(const JebenaCancelFlag *flag) {
  return flag == nullptr ? nullptr : &flag->is_set;
}

const Recognizer &FromC(const JebenaRecognizer *recognizer) {
  return NotNull(recognizer, "recogniser")->recognizer;
}

Stream &FromC(JebenaStream *stream) { return NotNull(stream, "stream")->stream; }

}  // namespace
}  // namespace jebena

const char *JebenaLastError() { return jebena::last_error; }

const char *JebenaVersion() { return jebena::Version(); }

void JebenaSetLogSink(JebenaLogSink sink, void *context) {
  if (sink == nullptr) return jebena::SetLogSink(nullptr);
  jebena::SetLogSink([sink, context](bool is_warning, const std::string &message) {
    sink(is_warning, message.c_str(), context);
  });
}

void JebenaResultFree(JebenaResult *result) { delete static_cast<jebena::OwnedResult *>(result); }

JebenaStatus JebenaCancelFlagCreate(JebenaCancelFlag **flag) {
  return jebena::Deliver(flag, [] { return new JebenaCancelFlag; });
}

void JebenaCancelFlagSet(JebenaCancelFlag *flag) {
  if (flag != nullptr) flag->is_set = true;
}

void JebenaCancelFlagFree(JebenaCancelFlag *flag) { delete flag; }

JebenaStatus JebenaRecognizerCreate(const char *model_path, const char *const *options,
                                    size_t num_options, JebenaRecognizer **recognizer) {
  using jebena::NotNull;
  return jebena::Deliver(recognizer, [&] {
    std::vector<std::string> arguments(num_options);
    for (size_t i = 0; i < num_options; ++i)
      arguments[i] = NotNull(NotNull(options, "list of options")[i], "option");
    return new JebenaRecognizer{jebena::Recognizer(NotNull(model_path, "model's path"), arguments)};
  });
}

void JebenaRecognizerFree(JebenaRecognizer *recognizer) { delete recognizer; }

JebenaStatus JebenaTranscribe(const JebenaRecognizer *recognizer, const JebenaAudio *audio,
                              const JebenaCancelFlag *cancel, JebenaResult **result) {
  using jebena::FromC;
  return jebena::Deliver(result, [&] {
    return jebena::NewResult({FromC(recognizer).Transcribe(FromC(audio), FromC(cancel))});
  });
}

JebenaStatus JebenaTranscribeBatch(const JebenaRecognizer *recognizer, const JebenaAudio *inputs,
                                   size_t num_inputs, const JebenaCancelFlag *cancel,
                                   JebenaResult **result) {
  using jebena::FromC;
  return jebena::Deliver(result, [&] {
    std::vector<jebena::AudioSource> sources(num_inputs);
    for (size_t i = 0; i < num_inputs; ++i) sources[i] = FromC(inputs + i);
    return new jebena::OwnedResult(FromC(recognizer).TranscribeBatch(sources, FromC(cancel)));
  });
}

JebenaStatus JebenaAlign(const JebenaRecognizer *recognizer, const JebenaAudio *audio,
                         const char *text, const char *lexicon, const JebenaCancelFlag *cancel,
                         JebenaResult **result) {
  using jebena::FromC;
  return jebena::Deliver(result, [&] {
    return jebena::NewResult({FromC(recognizer)
                                  .Align(FromC(audio), jebena::NotNull(text, "text"),
                                         lexicon == nullptr ? "" : lexicon, FromC(cancel))});
  });
}

JebenaStatus JebenaStreamCreate(const JebenaRecognizer *recognizer, int sample_rate,
                                JebenaStream **stream) {
  return jebena::Deliver(
      stream, [&] { return new JebenaStream{jebena::FromC(recognizer).OpenStream(sample_rate)}; });
}

JebenaStatus JebenaStreamAccept(JebenaStream *stream, const float *samples, size_t count,
                                JebenaResult **result) {
  return jebena::Deliver(
      result, [&] { return jebena::NewResult(jebena::FromC(stream).Accept(samples, count)); });
}

JebenaStatus JebenaStreamPartial(JebenaStream *stream, JebenaResult **result) {
  return jebena::Deliver(result,
                         [&] { return jebena::NewResult({jebena::FromC(stream).Partial()}); });
}

JebenaStatus JebenaStreamFinish(JebenaStream *stream, JebenaResult **result) {
  return jebena::Deliver(result, [&] { return jebena::NewResult(jebena::FromC(stream).Finish()); });
}

void JebenaStreamFree(JebenaStream *stream) { delete stream; }
