#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

// Jebena's public interface: audio in, timed words out. Bad input throws a std::runtime_error whose
// message names the file or option and the cause. Warnings go to the log.

namespace jebena {

// Sends the lines of the whole process's log to `sink`, one call at a time but from any thread. An
// empty sink restores the default, which is standard error.
void SetLogSink(std::function<void(bool is_warning, const std::string &message)> sink);

// In a script without spaces, such as Chinese, a word is one character.
struct Word {
  std::string text;
  double start = 0, end = 0;  // Seconds into the audio.
  float confidence = 0;       // From 0 to 1.
  bool follows_space = true;  // False within a run of such a script.
};

// A stretch of audio and its words, of which there may be none.
struct Passage {
  double start = 0, end = 0;
  std::vector<Word> words;
  // Under a grammar: the tags of its sentences, and whether it has speech but no sentence.
  std::vector<std::string> tags{};
  bool is_rejected = false;

  // Whether it has no words, no tags and nothing rejected.
  bool IsEmpty() const { return words.empty() && tags.empty() && !is_rejected; }
  // Adds the words and tags of a later passage.
  void Append(const Passage &later);
  std::string Text() const;
};

// Recognition of audio as it comes. One thread at a time may use a stream.
class Stream {
 public:
  Stream(Stream &&) noexcept;
  Stream &operator=(Stream &&) noexcept;
  ~Stream();

  // Takes any number of mono samples, whose full scale is 1. Returns the passages that have ended.
  // Under a grammar, each is one sentence, or speech that was rejected.
  std::vector<Passage> Accept(const float *samples, std::size_t count);
  // The words since the last passage, which may still change.
  Passage Partial() const;
  // Ends the audio, and returns the remaining passages. The stream takes no more.
  std::vector<Passage> Finish();

 private:
  friend class Recognizer;
  struct State;
  explicit Stream(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// Which signal a result is about.
struct Origin {
  std::size_t input = 0;  // Its place in the list of files.
  int channel = -1;       // From 0, if a file's channels are decoded one by one.
  int num_channels = 1;   // That are decoded so.
};

// Told of results as they come, in the order of the files and on the caller's thread. Any member
// may be left empty.
struct Listener {
  std::function<void(const Origin &, const Passage &)> heard{};
  // With --streaming: the words since the last passage, whenever they change.
  std::function<void(const Origin &, const Passage &)> guessed{};
  std::function<void(const Origin &)> finished{};
  // In place of `finished`, once for a file. The rest go on. If it is empty, a failure throws.
  std::function<void(std::size_t input, const std::string &message)> failed{};
};

// A file, or samples in memory, which it does not own.
struct AudioSource {
  // "-" is standard input.
  static AudioSource File(std::string path);
  // Full scale is 1. Channels are interleaved, and `count` is the length of one.
  static AudioSource Samples(const float *samples, std::size_t count, int sample_rate,
                             int num_channels = 1);

  std::optional<std::string> path{};
  const float *samples = nullptr;
  std::size_t count = 0;
  int sample_rate = 0, num_channels = 1;
};

// What came of one input of a batch.
struct BatchResult {
  Passage passage{};
  std::string error{};  // If it is not empty, the passage is.
};

// Once any thread sets it, the calls that were given it throw Cancelled after the batch under way.
using CancelFlag = std::atomic<bool>;

class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("The call was cancelled.") {}
};

class Transcriber;

// A model and its search. Threads may share one, and copies share the model.
class Recognizer {
 public:
  // The options are those of asr-transcribe that bear on recognition, such as "--method=beam".
  // There is also "--hotword=PHRASE", which may be repeated, for a line of the file of hotwords.
  explicit Recognizer(const std::string &model_path, const std::vector<std::string> &options = {});

  // Mono samples, whose full scale is 1, of any length and rate.
  Passage Transcribe(const float *samples, std::size_t count, int sample_rate) const;
  // "-" is standard input. Channels that are decoded one by one are merged by time.
  Passage TranscribeFile(const std::string &path) const;
  Passage Transcribe(const AudioSource &audio, const CancelFlag *cancel = nullptr) const;
  // A result for each input, in order. The inputs share batches and threads.
  std::vector<BatchResult> TranscribeBatch(const std::vector<AudioSource> &inputs,
                                           const CancelFlag *cancel = nullptr) const;
  // The files share batches and threads.
  void TranscribeFiles(const std::vector<std::string> &paths, const Listener &listener) const;
  // Times the words of `text` in audio of any length, as asr-align does, and throws if it does not
  // belong to the audio. `lexicon` is a pronunciation dictionary's file, for a model of phones.
  Passage Align(const AudioSource &audio, const std::string &text, const std::string &lexicon = "",
                const CancelFlag *cancel = nullptr) const;
  // A model that is not causal gives each passage when the speaker pauses. The stream keeps the
  // model alive.
  Stream OpenStream(int sample_rate) const;

 private:
  friend class Transcriber;
  explicit Recognizer(std::shared_ptr<const Transcriber> transcriber);

  std::shared_ptr<const Transcriber> transcriber_;
};

}  // namespace jebena
