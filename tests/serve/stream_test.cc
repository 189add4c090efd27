#include <sys/wait.h>

#include <csignal>

#include "serve/serving.h"

namespace jebena {
namespace {

using Poco::Net::WebSocket;

TEST(LiveStream, GivesTheWordsOfAsrTranscribeInSherpaOnnxsMessages) {
  const Scratch scratch;
  const std::string path = scratch.Write("a.wav", WavBytes(JoinedDigits(3, 2).wave));
  const Wave wave = ReadWave(path);
  for (const std::string &model : {CausalModel(), OfflineModel()}) {
    const auto transcribed = [&](const std::string &format) {
      return RunCommand("asr-transcribe --device=cpu --streaming --format=" + format + " '" +
                        model + "' " + path)
          .out;
    };
    const ServerProcess server(model);
    LiveClient client(server.Port(), PathFor(wave) + "&include=subtitles");
    SendWave(wave, 1234, &client);
    // Words come before the audio ends.
    std::vector<std::string> messages{client.Receive().value()};
    EXPECT_THAT(messages[0], HasSubstr("nine"));
    client.Send("Done");
    for (const std::string &message : client.ReceiveRest()) messages.push_back(message);
    EXPECT_EQ(client.CloseCode(), 1000);
    EXPECT_EQ(Outcome(messages), std::string(Trim(transcribed("text"))) + " Done!");

    messages.pop_back();
    Index segment = 0;
    std::string srt;
    for (const std::string &text : messages) {
      const json message = json::parse(text);
      EXPECT_EQ(message["segment"], segment);
      EXPECT_EQ(message["is_eof"], &text == &messages.back());
      std::string tokens;
      for (std::size_t i = 0; i < message["tokens"].size(); ++i) {
        tokens += message["tokens"][i];
        EXPECT_NEAR(message["start_time"].get<double>() + message["timestamps"][i].get<double>(),
                    message["word_times"][i]["start"].get<double>(), 2e-3);
      }
      EXPECT_EQ(message["text"], Trim(tokens));
      segment += message["is_final"].get<bool>();
      srt += message.value("srt", "");
    }
    EXPECT_GE(segment, 3);
    EXPECT_EQ(srt, transcribed("srt"));
  }
}

TEST(LiveStream, UnderAGrammarHasTagsAndRejectionsAsAnUploadDoes) {
  const Scratch scratch;
  scratch.Write("phrases", "nine seven seven {lucky}\n");
  ASSERT_EQ(
      RunCommand("make-graph --phrases=phrases '" + OfflineModel() + "' .", scratch.Path()).status,
      0);
  const ServerProcess server(OfflineModel(), {"--graph=" + scratch.Path()});
  const Wave wave = JoinedDigits(2, 2).wave;
  LiveClient client(server.Port(), PathFor(wave));
  SendWave(wave, 1234, &client);
  client.Send("Done");
  const std::vector<std::string> messages = client.ReceiveRest();
  EXPECT_EQ(Outcome(messages), "nine seven seven Done!");
  EXPECT_THAT(messages, testing::Contains(HasSubstr(R"("tags":["lucky"])")));
  EXPECT_THAT(messages.end()[-2], HasSubstr(R"("rejected":true)"));
  EXPECT_EQ(server.Ask(UploadRequest(WavBytes(wave))).body,
            R"({"text":"nine seven seven","tags":["lucky"]})"
            "\n");
  EXPECT_THAT(server.Ask(UploadRequest(ReadFile(DataPath("digits/b.wav")))).body,
              testing::StartsWith(R"({"text":"","rejected":true)"));
}

TEST(LiveStream, TakesFragmentsAndPingsAndEndsWithItsLastWords) {
  const ServerProcess server(CausalModel());
  const Wave wave = ReadWave(DataPath("digits/a.wav"));
  const std::string bytes(reinterpret_cast<const char *>(wave.samples.Data()),
                          4 * wave.NumSamples());
  LiveClient client(server.Port(), PathFor(wave));
  client.Send(bytes.substr(0, 1001), WebSocket::FRAME_OP_BINARY);
  client.Send("Still there?", int{WebSocket::FRAME_FLAG_FIN} | WebSocket::FRAME_OP_PING);
  EXPECT_EQ(client.Receive(), "Still there?");
  client.Send(bytes.substr(1001), int{WebSocket::FRAME_FLAG_FIN} | WebSocket::FRAME_OP_CONT);
  client.Send("Done");
  const std::vector<std::string> messages = client.ReceiveRest();
  ASSERT_EQ(Outcome(messages), "nine seven seven Done!");
  EXPECT_EQ(json::parse(messages.end()[-2])["text"], "nine seven seven");

  LiveClient silent(server.Port());
  silent.Send("Done");
  EXPECT_THAT(silent.ReceiveRest(), testing::ElementsAre(HasSubstr(R"("is_eof":true)"), "Done!"));
}

TEST(LiveStream, APingDoesNotWaitBehindAudio) {
  const ServerProcess server(OfflineModel());
  LiveClient client(server.Port(), "/?sample_rate=1000");
  kill(server.Process(), SIGSTOP);  // So that it finds all three messages waiting.
  waitpid(server.Process(), nullptr, WUNTRACED);
  client.SendSamples(std::vector<float>(9000).data(), 9000);
  client.Send("Done");
  client.Send("Still there?", int{WebSocket::FRAME_FLAG_FIN} | WebSocket::FRAME_OP_PING);
  kill(server.Process(), SIGCONT);
  EXPECT_THAT(client.ReceiveRest(), testing::ElementsAre("Still there?", testing::_, "Done!"));
}

TEST(LiveStream, HotwordsServeOneStream) {
  const ServerProcess server(CausalModel());
  const Wave wave = ReadWave(DataPath("digits/a.wav"));
  LiveClient biased(server.Port(), PathFor(wave) + "&hotwords=five+:30"),
      plain(server.Port(), PathFor(wave));
  for (LiveClient *client : {&biased, &plain}) {
    SendWave(wave, 4000, client);
    client->Send("Done");
  }
  EXPECT_THAT(Outcome(biased.ReceiveRest()), HasSubstr("five"));
  EXPECT_EQ(Outcome(plain.ReceiveRest()), "nine seven seven Done!");
}

TEST(LiveStream, AFaultIsToldAfterTheWordsSoFar) {
  const ServerProcess server(CausalModel());
  const Wave wave = ReadWave(DataPath("digits/a.wav"));
  for (const auto &[bytes, code] : Fields{{"123", "invalid_message"},
                                          {"\xff\xff\xff\xff", "invalid_audio"},
                                          {std::string(8'000'004, '\0'), "too_large"}}) {
    LiveClient client(server.Port(), PathFor(wave));
    SendWave(wave, 4000, &client);
    client.Send(bytes, WebSocket::FRAME_BINARY);
    EXPECT_EQ(Outcome(client.ReceiveRest()), "nine seven seven " + code);
    EXPECT_EQ(client.CloseCode(), code == "too_large" ? 1009 : 1008);
  }
  EXPECT_EQ(Outcome(server.Ask(StreamRequest("/?sample_rate=1"))), "400 invalid_parameter");
  EXPECT_EQ(Outcome(server.Ask(StreamRequest("/", {{"Sec-WebSocket-Version", "8"}}))),
            "400 malformed");
}

}  // namespace
}  // namespace jebena
