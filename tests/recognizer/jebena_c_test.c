// The C interface, from C. Its argument is the folder tests/data/digits.
#include "recognizer/jebena_c.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) Check(condition, #condition, __LINE__)
#define CHECK_OK(call) CHECK((call) == kJebenaOk)
#define CHECK_ERROR(call, cause) \
  CHECK((call) == kJebenaError && strstr(JebenaLastError(), cause) != NULL)

enum { kRate = 22050, kMaxSamples = 10 * kRate };

static const char kWords[] = "nine seven seven";  // Of a.wav.
static float speech[kMaxSamples], stereo[2 * kMaxSamples];
static size_t length;

static void Check(int holds, const char *condition, int line) {
  if (holds) return;
  fprintf(stderr, "Line %d: %s\nThe last error: %s\n", line, condition, JebenaLastError());
  exit(1);
}

// a.wav is 16-bit mono, after a header of 44 bytes.
static void ReadSpeech(void) {
  static short pcm[kMaxSamples];
  FILE *file = fopen("a.wav", "rb");
  CHECK(file != NULL && fseek(file, 44, SEEK_SET) == 0);
  length = fread(pcm, sizeof *pcm, kMaxSamples, file);
  fclose(file);
  for (size_t t = 0; t < length; ++t) speech[t] = stereo[2 * t + 1] = (float)pcm[t] / 32768;
}

static JebenaRecognizer *Load(const char *model, const char *option) {
  JebenaRecognizer *recognizer;
  CHECK_OK(JebenaRecognizerCreate(model, &option, option != NULL, &recognizer));
  return recognizer;
}

static void CheckIsTheSpeech(const JebenaPassage *passage) {
  CHECK(passage->error == NULL && strcmp(passage->text, kWords) == 0);
  CHECK(passage->num_words == 3 && strcmp(passage->words[1].text, "seven") == 0);
  double last_end = passage->start;
  for (size_t i = 0; i < passage->num_words; ++i) {
    const JebenaWord *word = &passage->words[i];
    CHECK(last_end <= word->start && word->start < word->end && word->follows_space);
    last_end = word->end;
  }
  CHECK(last_end <= passage->end);
}

static void ABatchGoesOnPastAFailureAndOutlivesItsRecognizer(void) {
  JebenaRecognizer *recognizer = Load("pauses-v1.safetensors", "--method=beam");
  const JebenaAudio inputs[] = {{.path = "a.wav"},
                                {.path = "gone.wav"},
                                {.samples = speech, .count = length, .sample_rate = kRate},
                                {.sample_rate = kRate}};
  JebenaResult *result;
  CHECK_OK(JebenaTranscribeBatch(recognizer, inputs, 4, NULL, &result));
  JebenaRecognizerFree(recognizer);
  const JebenaPassage *passages = result->passages;
  CHECK(result->num_passages == 4);
  CheckIsTheSpeech(&passages[0]);
  CHECK(passages[0].words[0].confidence > 0 && passages[0].words[0].confidence <= 1);
  CHECK(strstr(passages[1].error, "gone.wav") != NULL && passages[1].num_words == 0);
  CheckIsTheSpeech(&passages[2]);
  CHECK(passages[2].words[2].end == passages[0].words[2].end);
  CHECK(passages[3].error == NULL && strcmp(passages[3].text, "") == 0);
  JebenaResultFree(result);
}

static void ChannelsAreInterleaved(void) {
  const JebenaAudio audio = {NULL, stereo, length, kRate, 2};
  const char *const choices[] = {"--channel=0", "--channel=1", "--channel=each", "--channel=mix"};
  for (int i = 0; i < 4; ++i) {
    JebenaRecognizer *recognizer = Load("pauses-v1.safetensors", choices[i]);
    JebenaResult *result;
    CHECK_OK(JebenaTranscribe(recognizer, &audio, NULL, &result));
    CHECK(result->num_passages == 1 && strcmp(result->passages->text, i == 0 ? "" : kWords) == 0);
    JebenaResultFree(result);
    JebenaRecognizerFree(recognizer);
  }
}

static void AStreamGuessesAndThenSettles(void) {
  JebenaRecognizer *recognizer = Load("causal-v1.safetensors", NULL);
  JebenaStream *stream;
  JebenaResult *result;
  CHECK_OK(JebenaStreamCreate(recognizer, kRate, &stream));
  JebenaRecognizerFree(recognizer);
  CHECK_OK(JebenaStreamAccept(stream, speech, length, &result));
  CHECK(result->num_passages == 0);
  JebenaResultFree(result);
  CHECK_OK(JebenaStreamPartial(stream, &result));
  CHECK(result->num_passages == 1 && strncmp(result->passages->text, "nine", 4) == 0);
  JebenaResultFree(result);
  CHECK_OK(JebenaStreamFinish(stream, &result));
  CHECK(result->num_passages == 1);
  CheckIsTheSpeech(result->passages);
  JebenaResultFree(result);
  CHECK_ERROR(JebenaStreamAccept(stream, speech, 1, &result), "has finished");
  JebenaStreamFree(stream);
}

static void KeepWarning(int is_warning, const char *message, void *context) {
  if (is_warning) snprintf(context, 200, "%s", message);
}

static void AlignmentTimesTheTextAndLogsWhatItCannotSpell(const JebenaRecognizer *recognizer) {
  const JebenaAudio audio = {.path = "a.wav"};
  JebenaResult *result;
  CHECK_OK(JebenaAlign(recognizer, &audio, kWords, NULL, NULL, &result));
  CheckIsTheSpeech(result->passages);
  JebenaResultFree(result);

  char warning[200] = "";
  JebenaSetLogSink(KeepWarning, warning);
  CHECK_OK(JebenaAlign(recognizer, &audio, "nine seven 7", NULL, NULL, &result));
  JebenaSetLogSink(NULL, NULL);
  CHECK(strcmp(result->passages->text, "nine seven 7") == 0 &&
        strstr(warning, "not known") != NULL);
  JebenaResultFree(result);
  CHECK_ERROR(JebenaAlign(recognizer, &audio, "nine \xff", NULL, NULL, &result), "not UTF-8");
  CHECK_ERROR(JebenaAlign(recognizer, &audio, kWords, "gone.txt", NULL, &result), "gone.txt");
}

static void AFlagCancelsOnlyOnceItIsSet(const JebenaRecognizer *recognizer) {
  const JebenaAudio audio = {.path = "a.wav"};
  JebenaCancelFlag *flag;
  JebenaResult *result;
  CHECK_OK(JebenaCancelFlagCreate(&flag));
  CHECK_OK(JebenaTranscribe(recognizer, &audio, flag, &result));
  JebenaResultFree(result);
  JebenaCancelFlagSet(flag);
  CHECK(JebenaTranscribe(recognizer, &audio, flag, &result) == kJebenaCancelled && result == NULL);
  CHECK(JebenaTranscribeBatch(recognizer, &audio, 1, flag, &result) == kJebenaCancelled);
  CHECK(JebenaAlign(recognizer, &audio, kWords, NULL, flag, &result) == kJebenaCancelled);
  JebenaCancelFlagFree(flag);
}

static void MistakesGiveTheirCause(const JebenaRecognizer *recognizer) {
  const char *option = "--beem-size=2";
  JebenaRecognizer *other;
  JebenaStream *stream;
  JebenaResult *result;
  CHECK_ERROR(JebenaRecognizerCreate("a.wav", &option, 1, &other), "--beem-size");
  CHECK_ERROR(JebenaRecognizerCreate("a.wav", NULL, 0, &other), "a.wav");
  CHECK_ERROR(JebenaRecognizerCreate(NULL, NULL, 0, &other), "path is a null pointer");
  CHECK_ERROR(JebenaStreamCreate(recognizer, 16, &stream), "16 Hz");
  CHECK(other == NULL && stream == NULL);

  const struct {
    JebenaAudio audio;
    const char *cause;
  } cases[] = {{{.path = "gone.wav"}, "gone.wav"},
               {{.path = "a.wav", .samples = speech}, "both"},
               {{.count = 1, .sample_rate = kRate}, "null pointer"},
               {{.samples = speech, .count = 1}, "0 Hz"},
               {{NULL, speech, 1, kRate, -2}, "-2 channels"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i)
    CHECK_ERROR(JebenaTranscribe(recognizer, &cases[i].audio, NULL, &result), cases[i].cause);
  CHECK_ERROR(JebenaTranscribe(NULL, &cases[0].audio, NULL, &result), "recogniser is a null");
  CHECK_ERROR(JebenaTranscribe(recognizer, &cases[0].audio, NULL, NULL), "result is a null");
  JebenaResultFree(NULL);
  JebenaStreamFree(NULL);
  JebenaRecognizerFree(NULL);
}

int main(int argc, char *argv[]) {
  CHECK(argc == 2 && chdir(argv[1]) == 0);
  ReadSpeech();
  ABatchGoesOnPastAFailureAndOutlivesItsRecognizer();
  ChannelsAreInterleaved();
  AStreamGuessesAndThenSettles();
  JebenaRecognizer *recognizer = Load("pauses-v1.safetensors", NULL);
  MistakesGiveTheirCause(recognizer);
  AFlagCancelsOnlyOnceItIsSet(recognizer);
  AlignmentTimesTheTextAndLogsWhatItCannotSpell(recognizer);
  JebenaRecognizerFree(recognizer);
  return 0;
}
