#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {

// An HTTP server on a free port of the loopback address, which takes one request a connection.
class MockHub {
 public:
  struct Request {
    std::string path;
    Index first_byte;
    std::string authorization;
  };
  // Gives the whole response, as it is to be sent.
  using Responder = std::function<std::string(const Request &)>;

  explicit MockHub(Responder respond) : respond_(std::move(respond)) {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof(address);
    auto *general = reinterpret_cast<sockaddr *>(&address);
    JEBENA_CHECK(bind(socket_, general, size) == 0 && listen(socket_, 4) == 0 &&
                 getsockname(socket_, general, &size) == 0);
    url_ = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    thread_ = std::thread([this] { Serve(); });
  }
  ~MockHub() {
    shutdown(socket_, SHUT_RDWR);
    thread_.join();
    close(socket_);
  }

  const std::string &Url() const { return url_; }
  // Those since the last call.
  std::vector<Request> TakeRequests() {
    const std::lock_guard lock(mutex_);
    return std::exchange(requests_, {});
  }

  static std::string Status(const std::string &status, const std::string &headers = "") {
    return "HTTP/1.1 " + status + "\r\n" + headers +
           "Connection: close\r\nContent-Length: 0\r\n\r\n";
  }
  // The connection breaks after `most` bytes.
  static std::string Bytes(const std::string &file, Index first,
                           std::size_t most = std::string::npos) {
    const std::string range = "206 Partial\r\nContent-Range: bytes " + NumberToText(first) + "-" +
                              NumberToText(Size(file) - 1) + "/" + NumberToText(Size(file));
    return "HTTP/1.1 " + (first > 0 ? range : "200 OK") +
           "\r\nConnection: close\r\nContent-Length: " + NumberToText(Size(file) - first) +
           "\r\n\r\n" + file.substr(first, most);
  }

 private:
  void Serve() {
    for (int client = 0; (client = accept(socket_, nullptr, nullptr)) >= 0; close(client)) {
      std::string head;
      for (char byte = 0; !EndsWith(head, "\r\n\r\n") && read(client, &byte, 1) == 1;) head += byte;
      const auto field = [&](const std::string &before, char after) {
        const std::size_t at = head.find(before), begin = at + before.size();
        return at == std::string::npos ? "" : head.substr(begin, head.find(after, begin) - begin);
      };
      const Request request{field("GET ", ' '),
                            ParseNumber<Index>(field("Range: bytes=", '-')).value_or(0),
                            field("Authorization: ", '\r')};
      const std::lock_guard lock(mutex_);
      requests_.push_back(request);
      const std::string response = respond_(request);
      send(client, response.data(), response.size(), MSG_NOSIGNAL);
    }
  }

  Responder respond_;
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::string url_;
  std::mutex mutex_;
  std::vector<Request> requests_;
  std::thread thread_;
};

}  // namespace jebena
