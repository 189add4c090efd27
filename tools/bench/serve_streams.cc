#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "audio/audio_file.h"
#include "base/option_range.h"
#include "base/run_tool.h"
#include "serve/client.h"

constexpr char kUsage[] =
    R"(Starts asr-serve with a causal model, and speaks to it in real time, with one stream and then with
many. Each repeats the recordings. A message's delay runs from when the end of its chunk was spoken,
so it includes the model's look-ahead and the wait for a client's message to fill.
Usage: bench-serve-streams [options] <model> <audio>...
 e.g.: bench-serve-streams tests/data/digits/causal-v1.safetensors tests/data/digits/*.wav)";

namespace jebena {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Speech {
  std::vector<float> samples;
  int sample_rate = 0;
  double message_seconds = 0.04;
};

// Returns the delays of the stream's messages, but for the last, which waits for no chunk.
std::vector<double> Speak(int port, const Speech &speech, double seconds, Clock::time_point start) {
  LiveClient client(port, fmt::format("/?sample_rate={}", speech.sample_rate));
  std::future<void> speaker = std::async(std::launch::async, [&] {
    const auto size = static_cast<Index>(speech.message_seconds * speech.sample_rate);
    const auto total = static_cast<Index>(seconds * speech.sample_rate);
    for (Index at = 0; at + size <= total; at += size) {
      std::this_thread::sleep_until(start +
                                    Seconds(static_cast<double>(at + size) / speech.sample_rate));
      client.SendSamples(&speech.samples[at], size);
    }
    client.Send("Done");
  });
  std::vector<double> delays;
  for (std::string text; (text = client.Receive().value()) != "Done!";) {
    const double now = Seconds(Clock::now() - start).count();
    const nlohmann::json message = nlohmann::json::parse(text);
    if (message.contains("error")) JEBENA_ERROR << text;
    if (!message["is_eof"]) delays.push_back(now - message["end_time"].get<double>());
  }
  speaker.get();
  return delays;
}

void Measure(const ServerProcess &server, const Speech &speech, int num_streams, double seconds) {
  const double cpu_before = server.Metric("process_cpu_seconds_total");
  const Clock::time_point start = Clock::now() + std::chrono::seconds(1);
  std::vector<std::future<std::vector<double>>> streams;
  streams.reserve(num_streams);
  // Speakers begin over a second, so that their chunks do not all end at once.
  for (int i = 0; i < num_streams; ++i)
    streams.push_back(std::async(std::launch::async, Speak, server.Port(), std::cref(speech),
                                 seconds,
                                 start + std::chrono::microseconds(1'000'000 / num_streams * i)));
  std::vector<double> delays;
  for (auto &stream : streams)
    for (const double delay : stream.get()) delays.push_back(delay);
  if (delays.empty()) JEBENA_ERROR << "The model heard no words.";
  std::sort(delays.begin(), delays.end());
  fmt::print("{:7} {:8} {:8.3f} {:8.3f} {:8.3f} {:6.2f} {:6.0f}\n", num_streams, delays.size(),
             delays[delays.size() / 2], delays[delays.size() * 95 / 100], delays.back(),
             (server.Metric("process_cpu_seconds_total") - cpu_before) / seconds,
             server.Metric("process_resident_memory_bytes") / 1e6);
}

void RunBenchmark(CommandLine &command_line) {
  int num_streams = 100;
  double seconds = 20;
  std::string upload;
  Speech speech;
  command_line.Register("num-streams", &num_streams, "Streams at once");
  command_line.Register("seconds", &seconds, "The length of each");
  command_line.Register("message-seconds", &speech.message_seconds, "Audio in a client's message");
  const std::vector<std::string> arguments = command_line.ParseAtLeast(2);
  CheckOptionRange("num-streams", num_streams, 1, 5000);
  CheckOptionRange("seconds", seconds, 1, 3600);
  CheckOptionRange("message-seconds", speech.message_seconds, 0.01, 1);
  for (Index i = 0; i == 0 || Size(speech.samples) < seconds * speech.sample_rate; ++i) {
    const Wave wave = AudioFile::FromPath(arguments[1 + i % (Size(arguments) - 1)]).Read();
    if (wave.NumSamples() == 0 || (i > 0 && wave.sample_rate != speech.sample_rate))
      JEBENA_ERROR << "The recordings must have samples, and all the same rate.";
    speech.sample_rate = wave.sample_rate;
    speech.samples.insert(speech.samples.end(), wave.samples.Data(),
                          wave.samples.Data() + wave.NumSamples());
  }

  const ServerProcess server(arguments[0], {fmt::format("--max-streams={}", num_streams + 2),
                                            fmt::format("--max-connections={}", num_streams + 20)});
  fmt::print("streams messages   median      p95      max  cores     MB\n");
  Measure(server, speech, 1, std::min(seconds, 10.0));
  Measure(server, speech, num_streams, seconds);

  // Ten minutes of the same speech are uploaded again and again meanwhile.
  Wave long_wave{speech.sample_rate, Matrix(1, Index{600} * speech.sample_rate)};
  for (Index t = 0; t < long_wave.NumSamples(); ++t)
    long_wave.samples(0, t) = speech.samples[t % Size(speech.samples)];
  Codec<Wave>::Write(long_wave, /*binary=*/true, &upload);
  upload = UploadRequest(upload);
  fmt::print("Beside uploads of 10 minutes:\n");
  std::future<void> streams = std::async(std::launch::async, Measure, std::cref(server),
                                         std::cref(speech), num_streams, seconds);
  const Clock::time_point start = Clock::now();
  Index num_uploads = 0;
  for (; streams.wait_for(Seconds(0)) != std::future_status::ready; ++num_uploads) {
    if (const Answer answer = server.Ask(upload); answer.Status() != 200)
      JEBENA_ERROR << answer.body;
  }
  streams.get();
  fmt::print("The uploads ran at {:.0f} times real time.\n",
             600 * num_uploads / Seconds(Clock::now() - start).count());
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, jebena::RunBenchmark);
}
