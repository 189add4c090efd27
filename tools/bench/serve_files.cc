#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <future>

#include "base/files.h"
#include "base/option_range.h"
#include "base/run_tool.h"
#include "recognizer/jebena.h"
#include "serve/client.h"

constexpr char kUsage[] =
    R"(Times asr-serve on files that several callers upload, against the code of asr-transcribe on the same
files, on the CPU. Each side loads the model and decodes one file before it is timed. The two take
turns, and must give the same words.
Usage: bench-serve-files [options] <model> <audio>...
 e.g.: bench-serve-files parakeet.safetensors speech/*.flac)";

namespace jebena {
namespace {

using Texts = std::vector<std::string>;

Texts Transcribe(const Recognizer &recognizer, const std::vector<std::string> &paths) {
  std::vector<Passage> passages(paths.size());
  recognizer.TranscribeFiles(paths, {[&](const Origin &origin, const Passage &passage) {
                               std::vector<Word> &words = passages[origin.input].words;
                               words.insert(words.end(), passage.words.begin(),
                                            passage.words.end());
                             }});
  Texts texts;
  texts.reserve(passages.size());
  for (const Passage &passage : passages) texts.push_back(passage.Text() + "\n");
  return texts;
}

Texts Upload(const ServerProcess &server, const std::vector<std::string> &paths, int num_callers) {
  Texts texts(paths.size());
  std::atomic<Index> next{0};
  const auto call = [&] {
    for (Index i = 0; (i = next++) < Size(paths);)
      texts[i] = server.Ask(UploadRequest(ReadFile(paths[i]), {{"response_format", "text"}})).body;
  };
  std::vector<std::future<void>> callers(num_callers);
  for (std::future<void> &caller : callers) caller = std::async(std::launch::async, call);
  for (std::future<void> &caller : callers) caller.get();
  return texts;
}

double SecondsOf(const std::function<void()> &work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void RunBenchmark(CommandLine &command_line) {
  int num_callers = 8, num_runs = 2;
  command_line.Register("num-callers", &num_callers, "Uploads at once");
  command_line.Register("num-runs", &num_runs, "Turns of each side");
  std::vector<std::string> paths = command_line.ParseAtLeast(2);
  CheckOptionRange("num-callers", num_callers, 1, 256);
  const std::string model = paths.front();
  paths.erase(paths.begin());

  const Recognizer recognizer(model, {"--device=cpu"});
  const ServerProcess server(model, {fmt::format("--max-uploads={}", num_callers)});
  Transcribe(recognizer, {paths[0]});
  Upload(server, {paths[0]}, 1);
  for (int run = 0; run < num_runs; ++run) {
    constexpr char kAudioSeconds[] = R"(jebena_audio_seconds_total{kind="upload"})";
    const double audio_before = server.Metric(kAudioSeconds);
    Texts direct, served;
    const double direct_seconds = SecondsOf([&] { direct = Transcribe(recognizer, paths); });
    const double served_seconds = SecondsOf([&] { served = Upload(server, paths, num_callers); });
    for (Index i = 0; i < Size(paths); ++i) {
      if (served[i] != direct[i])
        JEBENA_ERROR << "For " << paths[i] << " the server gives " << served[i] << "and not "
                     << direct[i];
    }
    const double audio = server.Metric(kAudioSeconds) - audio_before;
    fmt::print(
        "{:.0f} s of audio. Times real time: asr-transcribe {:.1f}, asr-serve {:.1f} ({:.0f}%).\n",
        audio, audio / direct_seconds, audio / served_seconds,
        100 * direct_seconds / served_seconds);
  }
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, jebena::RunBenchmark);
}
