#include <fmt/format.h>

#include <csignal>

#include "serve/serving.h"

namespace jebena {
namespace {

std::string HeaderOf(const std::string &request) {
  return request.substr(0, request.find("\r\n\r\n") + 4);
}

TEST(Limits, TooLargeOrLongAnUploadGets413) {
  const ServerProcess server(OfflineModel(), {"--max-upload-mb=0.2", "--max-audio-seconds=3"});
  EXPECT_EQ(Outcome(server.Ask(UploadRequest(FirstClip()))), "nine seven seven");
  const std::string large = UploadRequest(std::string(3'000'000, 'a')), header = HeaderOf(large);
  EXPECT_EQ(Outcome(server.Ask(header)), "413 too_large");  // Before the body has come.
  EXPECT_EQ(Outcome(server.Ask(large)), "413 too_large");
  const std::string body = large.substr(header.size());
  EXPECT_EQ(Outcome(server.Ask(fmt::format("{}Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{}",
                                           header.substr(0, header.find("Content-Length")),
                                           body.size(), body))),
            "413 too_large");
  EXPECT_EQ(Outcome(server.Ask(UploadRequest(WavBytes(Tone(440, 25000, 8000))))), "413 too_long");
  EXPECT_EQ(Outcome(server.Ask(UploadRequest(WavBytes(Tone(440, 100, 8000))))), "");
}

TEST(Limits, ASmallFileOfLongSilenceGets413) {
  if (!HasProgram("ffmpeg")) GTEST_SKIP() << "ffmpeg is not installed.";
  const Scratch scratch;
  // Written to a pipe, the second has no length in its header.
  ASSERT_EQ(
      RunCommand(
          "make() { ffmpeg -v error -f lavfi -i anullsrc=r=8000:cl=mono:d=100 -c flac \"$@\"; }; "
          "make a.mka && make -f flac - >a.flac",
          scratch.Path())
          .status,
      0);
  const ServerProcess server(OfflineModel(), {"--max-audio-seconds=10"});
  for (const char *name : {"a.mka", "a.flac"})
    EXPECT_EQ(Outcome(server.Ask(UploadRequest(scratch.Read(name)))), "413 too_long");
}

TEST(Limits, TooManyUploadsOrStreamsGet429UntilOneLeaves) {
  const ServerProcess server(CausalModel(),
                             {"--max-uploads=1", "--max-streams=1", "--idle-seconds=1000"});
  const std::string request = UploadRequest(FirstClip());
  RawClient upload(server.Port()), stream(server.Port());
  upload.Send(request.substr(0, 5000));
  stream.Send(StreamRequest());
  server.AwaitMetric(kActiveUploads, 1);
  server.AwaitMetric(kActiveStreams, 1);
  EXPECT_EQ(Outcome(server.Ask(request)), "429 busy");
  EXPECT_EQ(server.Ask(request).header.get("Retry-After", ""), "1");
  EXPECT_EQ(Outcome(server.Ask(StreamRequest())), "429 busy");
  upload.Reset();
  stream.Reset();
  server.AwaitMetric(kActiveUploads, 0);
  server.AwaitMetric(kActiveStreams, 0);
  EXPECT_EQ(Outcome(server.Ask(request)), "nine seven seven");
  EXPECT_EQ(Outcome(server.Ask(StreamRequest())), "101");
}

TEST(Limits, TooManyConnectionsGet503UnlessOneIsIdle) {
  const ServerProcess server(CausalModel(), {"--max-connections=1", "--idle-seconds=1000"});
  RawClient busy(server.Port());
  const std::string request = UploadRequest(FirstClip(), {}, {{"Expect", "100-continue"}});
  busy.Send(HeaderOf(request));
  char go_on[100];
  ASSERT_GT(busy.Socket().receiveBytes(go_on, sizeof go_on), 0);
  EXPECT_EQ(Outcome(server.Ask(GetRequest("/health"))), "503 busy");
  busy.Send(request.substr(HeaderOf(request).size()));
  EXPECT_EQ(Outcome(busy.Receive()), "nine seven seven");
  server.AwaitMetric(R"(jebena_requests_total{route="health",code="503"})", 1);
  EXPECT_EQ(busy.AwaitClose(), "");
}

TEST(Limits, ClientsThatStallOrTrickleAreCutOff) {
  const ServerProcess server(CausalModel(), {"--idle-seconds=0.5"});
  const std::string request = UploadRequest(FirstClip());
  RawClient mute(server.Port()), stalled(server.Port());
  stalled.Send(request.substr(0, 5000));
  // One byte at a time, each well within the idle time.
  for (const std::size_t start : {std::size_t{0}, HeaderOf(request).size()}) {
    RawClient trickling(server.Port());
    trickling.Send(request.substr(0, start));
    std::size_t at = start;
    while (at < start + 1000 &&
           !trickling.Socket().poll({0, 50000}, Poco::Net::Socket::SELECT_READ))
      trickling.Send(request.substr(at++, 1));
    EXPECT_LT(at, start + 1000);
    EXPECT_THAT(trickling.AwaitClose(), testing::MatchesRegex("|HTTP/1.1 408.*"));
  }
  EXPECT_EQ(mute.AwaitClose(), "");
  EXPECT_THAT(stalled.AwaitClose(), HasSubstr("408"));

  const Wave wave = ReadWave(DataPath("digits/a.wav"));
  LiveClient stream(server.Port(), PathFor(wave));
  SendWave(wave, wave.NumSamples(), &stream);
  EXPECT_EQ(Outcome(stream.ReceiveRest()), "nine seven seven timeout");

  // This one asks for more than the sockets can hold, and reads nothing.
  RawClient deaf(server.Port());
  std::string requests;
  for (int i = 0; i < 100; ++i) requests += GetRequest("/page.js");
  while (deaf.Send(requests)) {
  }
  EXPECT_EQ(Outcome(server.Ask(GetRequest("/health"))), "200");
}

TEST(Drain, WhatIsUnderWayFinishesAndTheRestIsRefused) {
  ServerProcess server(CausalModel(), {"--drain-seconds=1000", "--idle-seconds=1000"});
  const std::string request = UploadRequest(FirstClip());
  const Wave wave = ReadWave(DataPath("digits/b.wav"));
  RawClient upload(server.Port());
  const RawClient idle(server.Port());
  LiveClient stream(server.Port(), PathFor(wave));
  upload.Send(request.substr(0, 5000));
  server.AwaitMetric(kActiveUploads, 1);

  kill(server.Process(), SIGTERM);
  server.AwaitLine("Stopping");
  for (const std::string &late : {GetRequest("/health"), request, StreamRequest()})
    EXPECT_EQ(Outcome(server.Ask(late)), "503 shutting_down");
  upload.Send(request.substr(5000));
  EXPECT_EQ(Outcome(upload.Receive()), "nine seven seven");
  SendWave(wave, 4000, &stream);
  stream.Send("Done");
  EXPECT_EQ(Outcome(stream.ReceiveRest()), "five four eight Done!");
  EXPECT_EQ(server.Wait(), 0);
}

TEST(Drain, AtItsEndAStreamGetsItsLastWords) {
  ServerProcess server(CausalModel(), {"--drain-seconds=0", "--idle-seconds=1000"});
  const Wave wave = ReadWave(DataPath("digits/a.wav"));
  RawClient upload(server.Port());
  upload.Send(UploadRequest(FirstClip()).substr(0, 5000));
  server.AwaitMetric(kActiveUploads, 1);
  LiveClient stream(server.Port(), PathFor(wave));
  SendWave(wave, wave.NumSamples(), &stream);
  EXPECT_FALSE(json::parse(stream.Receive().value())["is_final"]);

  kill(server.Process(), SIGTERM);
  EXPECT_EQ(Outcome(stream.ReceiveRest()), "nine seven seven shutting_down");
  EXPECT_EQ(stream.CloseCode(), 1001);
  EXPECT_EQ(Outcome(upload.Receive()), "503 shutting_down");
  EXPECT_EQ(server.Wait(), 0);
}

}  // namespace
}  // namespace jebena
