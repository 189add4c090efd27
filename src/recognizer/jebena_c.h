#pragma once

#include <stddef.h>

// Jebena's interface for C, and for languages that call C. It mirrors jebena.h. Text is UTF-8.
//
// A call that can fail returns a status, and on failure sets its last argument's pointer to NULL.
// Whatever comes through that argument is the caller's, to be freed by the function of its type,
// which also takes NULL. No call keeps a pointer to its input.

#ifdef __cplusplus
extern "C" {
#endif

typedef enum JebenaStatus {
  kJebenaOk = 0,
  kJebenaError = 1,  // Of the input or the machine, such as a missing file or a wrong option.
  kJebenaCancelled = 2,
  kJebenaOutOfMemory = 3,
  kJebenaBug = 4  // A fault of the library's own.
} JebenaStatus;

// The cause of this thread's last failure. It lasts until the next.
const char *JebenaLastError(void);

// Such as "0.1.0".
const char *JebenaVersion(void);

// Sends the lines of the whole process's log to `sink`, one call at a time but from any thread.
// NULL restores the default, which is standard error.
typedef void (*JebenaLogSink)(int is_warning, const char *message, void *context);
void JebenaSetLogSink(JebenaLogSink sink, void *context);

// A file, or if `path` is NULL, samples in memory. Zero what is not used.
typedef struct JebenaAudio {
  const char *path;      // "-" is standard input.
  const float *samples;  // Full scale is 1. Channels are interleaved.
  size_t count;          // Of the samples in one channel.
  int sample_rate;
  int num_channels;  // 0 stands for 1.
} JebenaAudio;

typedef struct JebenaWord {
  const char *text;
  double start, end;  // Seconds into the audio.
  float confidence;   // From 0 to 1.
  int follows_space;  // 0 within a run of a script without spaces, where a word is one character.
} JebenaWord;

// A stretch of audio and its words, of which there may be none.
typedef struct JebenaPassage {
  const char *text;
  double start, end;
  const JebenaWord *words;
  size_t num_words;
  const char *error;  // NULL, except for an input of a batch that has failed.
  // Under a grammar: the tags of its sentences, and whether it has speech but no sentence.
  const char *const *tags;
  size_t num_tags;
  int is_rejected;
} JebenaPassage;

// It owns all that it points to, and may outlive its recogniser.
typedef struct JebenaResult {
  const JebenaPassage *passages;
  size_t num_passages;
} JebenaResult;

void JebenaResultFree(JebenaResult *result);

// Once it is set, the calls that were given it stop after the batch under way. Any thread or signal
// handler may set it. Calls take NULL for none.
typedef struct JebenaCancelFlag JebenaCancelFlag;

JebenaStatus JebenaCancelFlagCreate(JebenaCancelFlag **flag);
void JebenaCancelFlagSet(JebenaCancelFlag *flag);
void JebenaCancelFlagFree(JebenaCancelFlag *flag);

// A model and its search. Threads may share one until it is freed.
typedef struct JebenaRecognizer JebenaRecognizer;

// The options are those of asr-transcribe that bear on recognition, such as "--method=beam".
JebenaStatus JebenaRecognizerCreate(const char *model_path, const char *const *options,
                                    size_t num_options, JebenaRecognizer **recognizer);
void JebenaRecognizerFree(JebenaRecognizer *recognizer);

// Gives one passage, for audio of any length.
JebenaStatus JebenaTranscribe(const JebenaRecognizer *recognizer, const JebenaAudio *audio,
                              const JebenaCancelFlag *cancel, JebenaResult **result);
// Gives a passage for each input. One that fails has an `error`, and the rest go on.
JebenaStatus JebenaTranscribeBatch(const JebenaRecognizer *recognizer, const JebenaAudio *inputs,
                                   size_t num_inputs, const JebenaCancelFlag *cancel,
                                   JebenaResult **result);
// Gives one passage, with the times of the words of `text`. `lexicon` is NULL, or a pronunciation
// dictionary's file for a model of phones.
JebenaStatus JebenaAlign(const JebenaRecognizer *recognizer, const JebenaAudio *audio,
                         const char *text, const char *lexicon, const JebenaCancelFlag *cancel,
                         JebenaResult **result);

// Recognition of audio as it comes. One thread at a time may use a stream, which keeps its model
// alive.
typedef struct JebenaStream JebenaStream;

JebenaStatus JebenaStreamCreate(const JebenaRecognizer *recognizer, int sample_rate,
                                JebenaStream **stream);
// Takes any number of mono samples, whose full scale is 1. Gives the passages that have ended.
JebenaStatus JebenaStreamAccept(JebenaStream *stream, const float *samples, size_t count,
                                JebenaResult **result);
// Gives one passage: the words since the last that ended, which may still change.
JebenaStatus JebenaStreamPartial(JebenaStream *stream, JebenaResult **result);
// Ends the audio, and gives the remaining passages. The stream takes no more.
JebenaStatus JebenaStreamFinish(JebenaStream *stream, JebenaResult **result);
void JebenaStreamFree(JebenaStream *stream);

#ifdef __cplusplus
}
#endif
