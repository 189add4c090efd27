#pragma once

#include <Poco/Net/ServerSocket.h>

#include <functional>
#include <list>

#include "serve/exchange.h"
#include "serve/serve_options.h"

namespace jebena {

// Gives each connection a thread, which reads its requests and hands them to `handle`. That thread
// also waits in the engine, whose callers share steps. Poco's own server would leave surplus
// clients waiting unanswered, and would let ffmpeg inherit the sockets.
class Connections {
 public:
  using Handler = std::function<void(Exchange *)>;

  // Throws if the process may not open enough files. The options must outlive it.
  Connections(const ServeOptions &options, Handler handle);
  // Interrupts what is still going on, and waits for it.
  ~Connections();
  Connections(const Connections &) = delete;
  Connections &operator=(const Connections &) = delete;

  // Waits a moment for a client, and takes it. Only one thread may call these two.
  void Accept(const Poco::Net::ServerSocket &listener);
  bool HasRequests() const;

 private:
  struct Connection;

  void ForgetEnded();
  // Ends the connection that has waited longest for a request, unless all are busy or new.
  bool MakeRoom();
  void Converse(Connection *connection) const;

  const ServeOptions &options_;
  Handler handle_;
  std::list<Connection> all_;
};

}  // namespace jebena
