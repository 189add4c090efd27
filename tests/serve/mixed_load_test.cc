#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <iostream>
#include <list>
#include <random>
#include <thread>

#include "serve/serving.h"

namespace jebena {
namespace {

// Eight callers, who between them are every kind of good and bad client.
class MixedLoad : public testing::Test {
 protected:
  MixedLoad() {
    for (const std::string &line : Split(Trim(ReadFile(DataPath("digits/text"))), '\n')) {
      const std::string path = DataPath("digits/" + line.substr(0, 1) + ".wav");
      clips_.push_back({ReadFile(path), ReadWave(path), line.substr(2)});
    }
    for (const std::string kind : {"flac", "mp3", "ogg", "opus", "aiff", "sph"})
      to_damage_.push_back(ReadFile(DataPath("audio/speech." + kind)));
  }

  // Returns once the server is idle again.
  void Run(Index num_requests) {
    std::atomic<Index> next{num_done_};
    num_done_ += num_requests;
    std::vector<std::future<void>> callers;
    callers.reserve(8);
    for (int i = 0; i < 8; ++i) {
      callers.push_back(std::async(std::launch::async, [&] {
        std::list<RawClient> stalled;
        for (Index number = 0; (number = next++) < num_done_;) Request(number, &stalled);
        for (RawClient &client : stalled) client.AwaitClose();
      }));
    }
    for (std::future<void> &caller : callers) caller.get();
    server_.AwaitMetric(kActiveUploads, 0);
    server_.AwaitMetric(kActiveStreams, 0);
  }

  double ResidentBytes() const { return server_.Metric("process_resident_memory_bytes"); }

  void ExpectNothingIsLeft() {
    const auto count = [&](const std::string &folder) {
      using Entries = std::filesystem::directory_iterator;
      return std::distance(Entries("/proc/" + NumberToText(server_.Process()) + folder), Entries());
    };
    constexpr int kFew = 16;
    for (int i = 0; i < 1000 && std::max(count("/fd"), count("/task")) > kFew; ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_LE(count("/fd"), kFew);
    EXPECT_LE(count("/task"), kFew);
    EXPECT_THAT(temporary_.List(), testing::IsEmpty());
    kill(server_.Process(), SIGTERM);
    EXPECT_EQ(server_.Wait(), 0);
    EXPECT_THAT(server_.Log(), testing::Not(testing::ContainsRegex("Internal|seven|eight")));
  }

 private:
  struct Clip {
    std::string bytes;
    Wave wave;
    std::string text;
  };

  void Request(Index number, std::list<RawClient> *stalled) const {
    SCOPED_TRACE(number);
    std::mt19937 random(number);
    const Clip &clip = clips_[random() % clips_.size()];
    // The answer repeats the language, which so tells whose it is.
    Fields fields{{"response_format", "verbose_json"}, {"language", NumberToText(number)}};
    if (random() % 8 == 0) fields.emplace_back("hotwords", clip.text);
    const std::string request = UploadRequest(clip.bytes, fields);
    const std::string part = request.substr(0, random() % (request.size() - 4));
    const auto kind = random() % 20;
    if (kind < 6) {
      const json answer = json::parse(server_.Ask(request).body);
      EXPECT_EQ(answer.value("text", answer.dump()), clip.text);
      EXPECT_EQ(answer.value("language", ""), NumberToText(number));
    } else if (kind < 11) {
      LiveClient client(server_.Port(), PathFor(clip.wave));
      SendWave(clip.wave, 1000 + random() % 8000, &client);
      if (kind >= 9) return client.Socket().setLinger(kind == 9, 0);
      client.Send("Done");
      EXPECT_EQ(Outcome(client.ReceiveRest()), clip.text + " Done!");
    } else if (kind < 15) {
      RawClient client(server_.Port());
      client.Send(kind < 14 ? part : request);
      if (kind != 11) client.Reset();
    } else if (kind == 15) {
      stalled->emplace_back(server_.Port()).Send(random() % 2 == 0 ? part : StreamRequest());
      if (stalled->size() < 8) return;
      stalled->front().AwaitClose();
      stalled->pop_front();
    } else if (kind < 18) {
      const std::string &audio = to_damage_[random() % to_damage_.size()];
      // Where ffmpeg is not installed, the server cannot tell whether this is audio.
      EXPECT_THAT(server_.Ask(UploadRequest(Damaged(audio, 2000, &random))).Status(),
                  testing::AnyOf(200, 400, 413, has_ffmpeg_ ? 400 : 500));
    } else {
      RawClient client(server_.Port());
      client.Send(kind == 18 ? Damaged(request, 300, &random)
                             : StreamRequest() + Damaged(std::string(50, '\x82'), 50, &random));
      client.Socket().shutdownSend();
      client.AwaitClose();
    }
  }

  static std::string Damaged(std::string bytes, std::size_t reach, std::mt19937 *random) {
    for (int i = 0; i < 4; ++i)
      bytes[(*random)() % std::min(reach, bytes.size())] = static_cast<char>((*random)());
    return bytes;
  }

  const Scratch temporary_;
  ServerProcess server_{CausalModel(),
                        {"--idle-seconds=2", "--max-uploads=200", "--num-threads=2"},
                        {"TMPDIR=" + temporary_.Path()}};
  const bool has_ffmpeg_ = HasProgram("ffmpeg");
  std::vector<Clip> clips_;
  std::vector<std::string> to_damage_;
  Index num_done_ = 0;
};

TEST_F(MixedLoad, EachCallerGetsItsOwnAnswerAndNothingIsLeft) {
  Run(200);
  ExpectNothingIsLeft();
}

TEST_F(MixedLoad, MemoryIsFlatThroughTenThousandRequests) {
  if (std::getenv("JEBENA_LARGE_TESTS") == nullptr) GTEST_SKIP() << "'make test-large' runs it.";
  const auto memory_after = [&](Index num_requests) {
    Run(num_requests);
    std::this_thread::sleep_for(std::chrono::seconds(3));  // It returns free memory every two.
    return ResidentBytes();
  };
  const double warm = memory_after(2000), last = memory_after(8000);
  std::cout << "Resident MB: " << warm / 1e6 << " after 2,000, and " << last / 1e6
            << " after 10,000.\n";
  EXPECT_LT(last, warm + 6e6);
  ExpectNothingIsLeft();
}

}  // namespace
}  // namespace jebena
