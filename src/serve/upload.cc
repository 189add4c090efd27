#include "serve/upload.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "audio/audio_bytes.h"
#include "base/error.h"
#include "serve/replies.h"
#include "serve/steady_seconds.h"
#include "serve/warnings.h"

namespace jebena {
namespace {

std::string UploadLimit(const ServeOptions &options) {
  return fmt::format("{:g} MB, the server's --max-upload-mb", options.max_upload_mb);
}

// By the header; 0 if the body comes in chunks.
Index BodySize(const ServeOptions &options, const Poco::Net::HTTPRequest &request) {
  if (request.has("Transfer-Encoding")) {
    if (request.getChunkedTransferEncoding() && !request.hasContentLength()) return 0;
    throw ApiError(400, "malformed", "Transfer-Encoding must be chunked, with no Content-Length.");
  }
  const Index size = request.getContentLength64();
  if (size < 0) throw ApiError(411, "malformed", "The request has no Content-Length.");
  if (size > options.MaxUploadBytes())
    throw ApiError(413, "too_large", "The request is larger than " + UploadLimit(options) + ".");
  return size;
}

Parameters ReadForm(const ServeOptions &options, Index size, Exchange *exchange) {
  ClientSocket &socket = exchange->socket;
  socket.Allow(options.MaxUploadBytes());
  if (exchange->request.getExpectContinue()) exchange->response.sendContinue();
  std::istream &body = exchange->request.stream();
  try {
    Parameters parameters = Parameters::OfForm(body, exchange->request.getContentType(), size);
    body.ignore(std::numeric_limits<std::streamsize>::max());
    exchange->has_read_body = socket.GetState() == ClientSocket::State::kOpen;
    if (exchange->has_read_body) return parameters;
  } catch (const std::exception &) {
    // If the input has ended early, that is the cause of whatever the parser found.
    if (socket.GetState() == ClientSocket::State::kOpen) throw;
  }
  throw EndOfInput(socket, UploadLimit(options));
}

// Turns what is wrong with the audio into the client's error.
template <class Read>
auto BlamingAudio(Read read) {
  try {
    return read();
  } catch (const MachineError &) {
    throw;
  } catch (const Error &error) {
    throw ApiError(400, "invalid_audio", error.what());
  }
}

// Work stops soon after its client has left.
void CheckIsWanted(const ClientSocket &socket) {
  if (socket.HasHungUp()) throw EndOfInput(socket, "");
}

AudioFile OpenUpload(const ServeOptions &options, const ClientSocket &socket,
                     Parameters *parameters) {
  constexpr double kMaxSecondsToOpen = 600;
  const double deadline = SteadySeconds() + kMaxSecondsToOpen;
  const LengthWatch watch = [&options, &socket, deadline](double seconds, double weight) {
    CheckIsWanted(socket);
    if (seconds * weight > options.max_audio_seconds)
      throw ApiError(
          413, "too_long",
          fmt::format("The audio is longer than {:g} s, the server's --max-audio-seconds{}.",
                      options.max_audio_seconds / weight,
                      weight > 1 ? " for its sample rate and channels" : ""));
    if (SteadySeconds() > deadline)
      throw ApiError(400, "invalid_audio", "The audio takes too long to unpack. Send it as FLAC.");
  };
  const auto bytes = std::make_shared<const AudioBytes>(std::move(parameters->audio).value());
  return BlamingAudio([&] { return AudioFile::FromUpload(bytes, parameters->audio_name, watch); });
}

// The formats that are not JSON have no other place for them.
void AddWarningHeaders(std::vector<std::string> warnings, Poco::Net::HTTPResponse *response) {
  constexpr std::size_t kMaxCount = 5, kMaxLength = 300;
  warnings.resize(std::min(warnings.size(), kMaxCount));
  for (std::string &warning : warnings) {
    std::replace_if(
        warning.begin(), warning.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
    response->add("Jebena-Warning", warning.substr(0, kMaxLength));
  }
}

Reply TranscribeUpload(Service *service, Exchange *exchange) {
  const ServeOptions &options = service->options;
  const Index size = BodySize(options, exchange->request);
  const Place place(&service->metrics.num_uploads, options.max_uploads, "uploads");
  Parameters parameters = ReadForm(options, size, exchange);

  const double start = SteadySeconds();
  Warnings warnings;
  const Warnings::Scope scope(&warnings);
  const auto transcriber = service->TranscriberFor(parameters.hotwords);
  const AudioFile audio = OpenUpload(options, exchange->socket, &parameters);
  const WaveBlocks blocks = BlamingAudio([&] { return audio.Blocks(); });
  const WaveBlocks read = [&] {
    const Warnings::Scope on_reading_thread(&warnings);
    CheckIsWanted(exchange->socket);
    return BlamingAudio(std::cref(blocks));
  };
  std::vector<Passage> passages;
  Inputs inputs = InputsOfBlocks(read, audio.Name(), transcriber->Loaded().FeatureSettings());
  inputs.is_abandoned = [&] { return exchange->socket.HasHungUp(); };
  Listener listener;
  listener.heard = [&](const Origin &, const Passage &passage) { passages.push_back(passage); };
  listener.failed = [&](std::size_t, const std::string &message) {
    CheckIsWanted(exchange->socket);
    JEBENA_ERROR << message;
  };
  transcriber->Transcribe(inputs, listener);
  service->metrics.CountAudio(Metrics::Work::kUpload, audio.Seconds(), SteadySeconds() - start);

  const std::vector<std::string> messages = warnings.Take();
  AddWarningHeaders(messages, &exchange->response);
  return ReplyToUpload(parameters, passages, audio.Seconds(), messages);
}

}  // namespace

// The upload and its place are given up before a slow client is waited for.
void ServeUpload(Service *service, Exchange *exchange) {
  const Reply reply = TranscribeUpload(service, exchange);
  exchange->Send(200, reply.type, reply.body);
}

}  // namespace jebena
