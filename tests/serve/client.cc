#include "serve/client.h"

#include <Poco/Buffer.h>
#include <Poco/Net/HTTPClientSession.h>
#include <Poco/Net/HTTPRequest.h>
#include <Poco/Net/NetException.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>
#include <thread>

#include "base/error.h"
#include "base/spawn.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr char kLoopback[] = "127.0.0.1";
// So that a fault fails its test rather than hanging it.
constexpr int kPatienceSeconds = 120;

std::string RequestBytes(const std::string &method, const std::string &path, const Fields &usual,
                         const Fields &headers) {
  Poco::Net::HTTPRequest request(method, path, "HTTP/1.1");
  request.setHost("localhost");
  for (const Fields *fields : {&usual, &headers})
    for (const auto &[name, value] : *fields) request.set(name, value);
  std::ostringstream bytes;
  request.write(bytes);
  return bytes.str();
}

std::vector<std::string> ServerCommand(const std::string &model, std::vector<std::string> options) {
  options.insert(options.begin(), {JEBENA_BIN_DIR "/asr-serve", "--port=0", "--device=cpu"});
  options.push_back(model);
  return options;
}

}  // namespace

Child::Child(std::vector<std::string> arguments, std::vector<std::string> variables) {
  std::signal(SIGPIPE, [](int /*signal*/) {});  // A write then fails, and Poco throws.
  int ends[2];
  JEBENA_CHECK(pipe2(ends, O_CLOEXEC) == 0);
  errors_ = ends[0];
  const int error = Spawn({std::move(arguments), std::move(variables), SpawnOptions::kEmptyInput,
                           SpawnOptions::kInherit, ends[1], /*has_own_group=*/true},
                          &process_);
  close(ends[1]);
  if (error != 0) ThrowSystemError(error, "Cannot start a program");
}

Child::~Child() {
  if (process_ >= 0) {
    kill(-process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }
  close(errors_);
}

bool Child::ReadLog() {
  char block[4096];
  const Index count = read(errors_, block, sizeof block);
  if (count > 0) log_.append(block, count);
  return count > 0;
}

std::string Child::AwaitLine(const std::string &text) {
  do {
    const std::size_t at = log_.find(text), end = log_.find('\n', at);
    if (end != std::string::npos) return log_.substr(at + text.size(), end - at - text.size());
  } while (ReadLog());
  JEBENA_ERROR << "The program ended without saying '" << text << "': " << log_;
}

int Child::Wait() {
  while (ReadLog()) {
  }
  int status = 0;
  waitpid(std::exchange(process_, -1), &status, 0);
  return status;
}

RawClient::RawClient(int port) : socket_(Poco::Net::SocketAddress(kLoopback, port)) {
  fcntl(socket_.impl()->sockfd(), F_SETFD, FD_CLOEXEC);
  socket_.setNoDelay(true);
  socket_.setReceiveTimeout({kPatienceSeconds, 0});
}

bool RawClient::Send(const std::string &bytes) {
  return send(socket_.impl()->sockfd(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == Size(bytes);
}

Answer RawClient::Receive() {
  const auto append = [&](Index count, std::string *bytes) {
    std::string more(count, '\0');
    if (count > 0 &&
        socket_.receiveBytes(more.data(), static_cast<int>(count), MSG_WAITALL) != count)
      JEBENA_ERROR << "The answer ends after " << Quoted(*bytes) << ".";
    *bytes += more;
  };
  std::string header;
  while (!EndsWith(header, "\r\n\r\n")) append(1, &header);
  Answer answer;
  std::istringstream lines(header);
  answer.header.read(lines);
  if (answer.header.hasContentLength()) append(answer.header.getContentLength64(), &answer.body);
  return answer;
}

std::string RawClient::AwaitClose() {
  std::string bytes;
  char block[4096];
  try {
    while (const int count = socket_.receiveBytes(block, sizeof block)) bytes.append(block, count);
  } catch (const Poco::Net::ConnectionResetException &) {
    return bytes;
  }
  return bytes;
}

void RawClient::Reset() {
  socket_.setLinger(true, 0);
  socket_.close();
}

std::string GetRequest(const std::string &path, const Fields &headers) {
  return RequestBytes("GET", path, {}, headers);
}

std::string UploadRequest(const std::string &audio, const Fields &fields, const Fields &headers,
                          const std::string &file_name) {
  const std::string boundary = "a-boundary-of-ours";
  const auto part = [&](const std::string &names, const std::string &value) {
    return "--" + boundary + "\r\nContent-Disposition: form-data; " + names + "\r\n\r\n" + value +
           "\r\n";
  };
  std::string body = part(R"(name="file"; filename=")" + file_name + "\"", audio);
  for (const auto &[name, value] : fields) body += part("name=\"" + name + "\"", value);
  body += "--" + boundary + "--\r\n";
  return RequestBytes("POST", "/v1/audio/transcriptions",
                      {{"Content-Type", "multipart/form-data; boundary=" + boundary},
                       {"Content-Length", NumberToText(Size(body))}},
                      headers) +
         body;
}

std::string StreamRequest(const std::string &path, Fields headers) {
  headers.insert(headers.begin(), {{"Connection", "Upgrade"},
                                   {"Upgrade", "websocket"},
                                   {"Sec-WebSocket-Version", "13"},
                                   {"Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA=="}});
  return GetRequest(path, headers);
}

LiveClient::LiveClient(int port, const std::string &path, const Fields &headers) {
  Poco::Net::HTTPClientSession session(kLoopback, port);
  Poco::Net::HTTPRequest request("GET", path, "HTTP/1.1");
  for (const auto &[name, value] : headers) request.set(name, value);
  socket_.emplace(session, request, handshake);
  socket_->setReceiveTimeout({kPatienceSeconds, 0});
}

void LiveClient::Send(const std::string &bytes, int flags) {
  socket_->sendFrame(bytes.data(), static_cast<int>(bytes.size()), flags);
}

void LiveClient::SendSamples(const float *samples, Index count) {
  socket_->sendFrame(samples, static_cast<int>(count * sizeof(float)),
                     Poco::Net::WebSocket::FRAME_BINARY);
}

std::optional<std::string> LiveClient::Receive() {
  Poco::Buffer<char> frame(0);
  int flags = 0;
  socket_->receiveFrame(frame, flags);
  const int opcode = flags & Poco::Net::WebSocket::FRAME_OP_BITMASK;
  if (opcode == Poco::Net::WebSocket::FRAME_OP_CLOSE && frame.size() >= 2)
    close_code_ = (frame[0] & 0xff) << 8 | (frame[1] & 0xff);
  if (flags == 0 || opcode == Poco::Net::WebSocket::FRAME_OP_CLOSE) return std::nullopt;
  return std::string(frame.begin(), frame.size());
}

std::vector<std::string> LiveClient::ReceiveRest() {
  std::vector<std::string> messages;
  while (std::optional<std::string> message = Receive()) messages.push_back(std::move(*message));
  return messages;
}

ServerProcess::ServerProcess(const std::string &model, std::vector<std::string> options,
                             std::vector<std::string> variables)
    : Child(ServerCommand(model, std::move(options)), std::move(variables)),
      port_(std::stoi(AwaitLine("Listening on http://127.0.0.1:"))) {}

Answer ServerProcess::Ask(const std::string &request) const {
  RawClient client(port_);
  client.Send(request);
  return client.Receive();
}

double ServerProcess::Metric(const std::string &name) const {
  for (const std::string &line : Split(Ask(GetRequest("/metrics")).body, '\n'))
    if (StartsWith(line, name + " ")) return std::stod(line.substr(name.size()));
  return 0;
}

void ServerProcess::AwaitMetric(const std::string &name, double value) const {
  constexpr int kTriesPerSecond = 100;
  for (int i = 0; Metric(name) != value; ++i) {
    if (i == kPatienceSeconds * kTriesPerSecond) JEBENA_ERROR << name << " never became " << value;
    std::this_thread::sleep_for(std::chrono::milliseconds(1000 / kTriesPerSecond));
  }
}

}  // namespace jebena
