#include "serve/live_stream.h"

#include <Poco/Buffer.h>
#include <Poco/Net/NetException.h>
#include <Poco/Net/WebSocket.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "base/error.h"
#include "serve/access.h"
#include "serve/replies.h"
#include "serve/steady_seconds.h"
#include "serve/warnings.h"

namespace jebena {
namespace {

using Poco::Net::WebSocket;

constexpr int kMaxMessageBytes = 8'000'000;
constexpr char kMessageLimit[] = "8 MB, the limit for a message";
// A stream that has fallen behind catches up in blocks of this length.
constexpr Index kBlockSeconds = 8;

// The client's side of the conversation.
class AudioMessages {
 public:
  AudioMessages(WebSocket *web_socket, ClientSocket *socket)
      : web_socket_(*web_socket), socket_(*socket) {
    web_socket_.setMaxPayloadSize(kMaxMessageBytes);
    ExpectMessage();
  }

  bool IsDone() const { return is_done_; }
  // Whether it has closed the WebSocket, and so wants no more words.
  bool HasLeft() const { return has_left_; }

  // Appends the audio that has come, and waits for some if there is none to decode. It reads far
  // ahead of the decoder, since clients give up if their pings wait behind audio. Throws an
  // ApiError if the input ends early or breaks the protocol.
  void Receive(std::vector<float> *samples) {
    constexpr Index kMaxSamplesAhead = 1 << 20;
    while (!has_left_ && Size(*samples) < kMaxSamplesAhead &&
           ((samples->empty() && !is_done_) || web_socket_.available() > 0))
      ReceiveFrame(samples);
  }

 private:
  // Only audio renews the allowance, so pings do not keep a stream open.
  void ExpectMessage() {
    constexpr Index kFramingBytes = 1 << 16;
    socket_.Allow(kMaxMessageBytes + kFramingBytes);
  }

  void ReceiveFrame(std::vector<float> *samples) {
    Poco::Buffer<char> frame(0);
    int flags = 0;
    try {
      web_socket_.receiveFrame(frame, flags);
    } catch (const Poco::Net::WebSocketException &error) {
      if (error.code() == WebSocket::WS_ERR_PAYLOAD_TOO_BIG)
        throw ApiError(413, "too_large",
                       std::string("A frame is larger than ") + kMessageLimit + ".");
      if (socket_.GetState() == ClientSocket::State::kOpen) throw;
    }
    const int opcode = flags & WebSocket::FRAME_OP_BITMASK;
    if (socket_.GetState() != ClientSocket::State::kOpen) throw EndOfInput(socket_, kMessageLimit);
    has_left_ = opcode == WebSocket::FRAME_OP_CLOSE;
    if (has_left_) return;
    if (opcode == WebSocket::FRAME_OP_PING)
      web_socket_.sendFrame(frame.begin(), static_cast<int>(frame.size()),
                            kFinalFrame | WebSocket::FRAME_OP_PONG);
    if (opcode == WebSocket::FRAME_OP_PING || opcode == WebSocket::FRAME_OP_PONG) return;
    if (opcode != WebSocket::FRAME_OP_CONT) is_binary_ = opcode == WebSocket::FRAME_OP_BINARY;
    message_.append(frame.begin(), frame.size());
    if ((flags & kFinalFrame) != 0) TakeMessage(std::exchange(message_, {}), samples);
  }

  void TakeMessage(const std::string &message, std::vector<float> *samples) {
    if (is_done_) return;
    if (is_binary_ ? message.size() % sizeof(float) != 0 : message != "Done")
      throw ApiError(400, "invalid_message",
                     "Send binary messages of float32 samples, and then the text 'Done'.");
    is_done_ = !is_binary_;
    if (is_done_ || message.empty()) return;
    std::vector<float> added(message.size() / sizeof(float));
    std::memcpy(added.data(), message.data(), message.size());
    try {
      CheckSamples(added.data(), Size(added));
    } catch (const Error &error) {
      throw ApiError(400, "invalid_audio", error.what() + std::string(" Send float32 samples."));
    }
    samples->insert(samples->end(), added.begin(), added.end());
    ExpectMessage();
  }

  static constexpr int kFinalFrame = WebSocket::FRAME_FLAG_FIN;

  WebSocket &web_socket_;
  ClientSocket &socket_;
  std::string message_;
  bool is_binary_ = false, is_done_ = false, has_left_ = false;
};

// One stream's way through the engine.
class LiveDecoder {
 public:
  LiveDecoder(Service *service, const Parameters &parameters, Warnings *warnings)
      : metrics_(service->metrics),
        warnings_(*warnings),
        sample_rate_(parameters.sample_rate),
        transcriber_(service->TranscriberFor(parameters.hotwords)),
        features_(transcriber_->Loaded().FeatureSettings(), sample_rate_),
        session_(transcriber_->GetEngine(), transcriber_->ForStream(/*reports_guesses=*/true)),
        messages_(parameters.includes_subtitles) {
    WarnIfNarrowBand("the stream", sample_rate_, transcriber_->Loaded().FeatureSettings());
  }

  // Returns the messages to send. While more audio waits, no time goes into decoding a guess.
  std::vector<std::string> Accept(const float *samples, Index count, bool is_behind, bool is_last) {
    const double start = SteadySeconds();
    std::vector<Event> news;
    for (Event &event : Decode(features_.Accept(samples, count, is_last), is_behind, is_last)) {
      WarnIfWordsAreMissing("The stream", event);
      if (event.kind == Event::Kind::kPassage || event.kind == Event::Kind::kGuess)
        news.push_back(std::move(event));
    }
    metrics_.CountAudio(Metrics::Work::kStream, static_cast<double>(count) / sample_rate_,
                        SteadySeconds() - start);
    num_samples_ += count;

    // sherpa-onnx's client takes the last message for the result, so that has words if it can.
    Passage last{Seconds(), Seconds(), {}};
    if (is_last) {
      const auto found = std::find_if(news.rbegin(), news.rend(), [](const Event &event) {
        return event.kind == Event::Kind::kPassage && !event.passage.IsEmpty();
      });
      if (found != news.rend()) {
        last = std::move(found->passage);
        news.erase(found.base() - 1, news.end());
      }
    }
    using Kind = StreamMessages::Kind;
    std::vector<std::string> texts;
    for (const Event &event : news) {
      const Kind kind = event.kind == Event::Kind::kGuess ? Kind::kGuess : Kind::kFinal;
      if (messages_.IsNews(event.passage))
        texts.push_back(messages_.Next(event.passage, kind, warnings_.Take()));
    }
    if (is_last) texts.push_back(messages_.Next(last, Kind::kLast, warnings_.Take()));
    return texts;
  }

 private:
  double Seconds() const { return static_cast<double>(num_samples_) / sample_rate_; }

  std::vector<Event> Decode(Matrix features, bool is_behind, bool is_last) {
    std::vector<Job> jobs = session_.Accept(std::move(features), is_last);
    if (is_behind && !jobs.empty() && jobs.back().piece.is_guess) jobs.pop_back();
    transcriber_->GetEngine().RunAll(&jobs);
    std::vector<Event> events;
    for (Job &job : jobs) {
      if (!job.fault.empty()) JEBENA_ERROR << "Cannot decode a stream. " << job.fault;
      for (Event &event : session_.Conclude(std::move(job))) events.push_back(std::move(event));
    }
    return events;
  }

  Metrics &metrics_;
  Warnings &warnings_;
  int sample_rate_;
  Index num_samples_ = 0;
  std::shared_ptr<const Transcriber> transcriber_;
  FeatureStream features_;
  Session session_;
  StreamMessages messages_;
};

void SendText(const std::string &text, WebSocket *web_socket) {
  web_socket->sendFrame(text.data(), static_cast<int>(text.size()));
}

// Whatever ends the audio, the client gets the words of what was taken before it is told why.
void Relay(Index block_size, ClientSocket *socket, WebSocket *web_socket, LiveDecoder *decoder) {
  AudioMessages messages(web_socket, socket);
  std::optional<ApiError> fault;
  std::vector<float> samples;
  for (bool is_last = false; !is_last;) {
    try {
      if (!fault) messages.Receive(&samples);
    } catch (const ApiError &error) {
      fault = error;
    }
    if (messages.HasLeft() ||
        (socket->HasHungUp() && socket->GetState() != ClientSocket::State::kInterrupted))
      return;
    const Index count = std::min(Size(samples), block_size);
    const bool is_behind = count < Size(samples);
    is_last = !is_behind && (fault || messages.IsDone());
    for (const std::string &text : decoder->Accept(samples.data(), count, is_behind, is_last))
      SendText(text, web_socket);
    samples.erase(samples.begin(), samples.begin() + count);
  }
  if (fault) throw ApiError(*fault);
  SendText("Done!", web_socket);
}

int CloseCodeFor(int status) {
  return status == 503   ? WebSocket::WS_ENDPOINT_GOING_AWAY
         : status >= 500 ? WebSocket::WS_UNEXPECTED_CONDITION
         : status == 413 ? WebSocket::WS_PAYLOAD_TOO_BIG
                         : WebSocket::WS_POLICY_VIOLATION;
}

}  // namespace

void ServeStream(Service *service, Exchange *exchange) {
  const Parameters parameters = Parameters::OfQuery(exchange->request.getURI());
  const Place place(&service->metrics.num_streams, service->options.max_streams, "streams");
  Warnings warnings;
  const Warnings::Scope scope(&warnings);
  LiveDecoder decoder(service, parameters, &warnings);

  exchange->response.setVersion("HTTP/1.1");
  if (exchange->request.hasToken("Sec-WebSocket-Protocol", Access::kSubprotocol))
    exchange->response.set("Sec-WebSocket-Protocol", Access::kSubprotocol);
  WebSocket web_socket(exchange->request, exchange->response);
  try {
    Relay(kBlockSeconds * parameters.sample_rate, &exchange->socket, &web_socket, &decoder);
    web_socket.shutdown();
  } catch (const std::exception &) {
    const ApiError error = CurrentFailure();
    SendText(error.Json(), &web_socket);
    web_socket.shutdown(CloseCodeFor(error.Status()));
  }
}

}  // namespace jebena
