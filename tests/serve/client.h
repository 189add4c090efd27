#pragma once

#include <Poco/Net/HTTPResponse.h>
#include <Poco/Net/StreamSocket.h>
#include <Poco/Net/WebSocket.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/index.h"

// What the tests and the benchmarks of asr-serve use to start it and talk to it, on loopback.

namespace jebena {

using Fields = std::vector<std::pair<std::string, std::string>>;

// A running program, whose standard error is kept.
class Child {
 public:
  // Each variable is NAME=VALUE.
  explicit Child(std::vector<std::string> arguments, std::vector<std::string> variables = {});
  // Kills it and its children, unless it has been waited for.
  ~Child();
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;

  int Process() const { return process_; }
  // Reads the log up to the end of a line with this text, and gives the rest of that line. Throws
  // if the program ends first.
  std::string AwaitLine(const std::string &text);
  // Returns the wait status, once the log is whole.
  int Wait();
  const std::string &Log() const { return log_; }

 private:
  bool ReadLog();

  int process_ = -1, errors_ = -1;
  std::string log_;
};

struct Answer {
  int Status() const { return header.getStatus(); }

  Poco::Net::HTTPResponse header;
  std::string body;
};

// A connection on which any bytes can be sent, at any pace.
class RawClient {
 public:
  explicit RawClient(int port);

  // False if the server has closed the connection.
  bool Send(const std::string &bytes);
  Answer Receive();
  // Waits for that, and gives what came before.
  std::string AwaitClose();
  // As a client that crashes does.
  void Reset();
  Poco::Net::StreamSocket &Socket() { return socket_; }

 private:
  Poco::Net::StreamSocket socket_;
};

// The bytes of requests. A header among `headers` replaces the usual one.
std::string GetRequest(const std::string &path, const Fields &headers = {});
std::string UploadRequest(const std::string &audio, const Fields &fields = {},
                          const Fields &headers = {}, const std::string &file_name = "a.wav");
std::string StreamRequest(const std::string &path = "/", Fields headers = {});

class LiveClient {
 public:
  explicit LiveClient(int port, const std::string &path = "/", const Fields &headers = {});

  void Send(const std::string &bytes, int flags = Poco::Net::WebSocket::FRAME_TEXT);
  void SendSamples(const float *samples, Index count);
  // The next text or pong. Nothing once the server has closed the WebSocket.
  std::optional<std::string> Receive();
  std::vector<std::string> ReceiveRest();
  int CloseCode() const { return close_code_; }
  Poco::Net::WebSocket &Socket() { return *socket_; }

  Poco::Net::HTTPResponse handshake;

 private:
  std::optional<Poco::Net::WebSocket> socket_;
  int close_code_ = 0;
};

// asr-serve on a free port. Once made, it is listening.
class ServerProcess : public Child {
 public:
  ServerProcess(const std::string &model, std::vector<std::string> options = {},
                std::vector<std::string> variables = {});

  int Port() const { return port_; }
  // On a new connection.
  Answer Ask(const std::string &request) const;
  // The value on the line of /metrics that begins so; 0 if there is none.
  double Metric(const std::string &name) const;
  // Waits until it has this value.
  void AwaitMetric(const std::string &name, double value) const;

 private:
  int port_;
};

}  // namespace jebena
