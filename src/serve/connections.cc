#include "serve/connections.h"

#include <Poco/Net/HTTPServerParams.h>
#include <Poco/Net/HTTPServerSession.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <sstream>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.h"
#include "serve/steady_seconds.h"

namespace jebena {
namespace {

// Beyond the limit, so many more connections live long enough to be told of it.
constexpr Index kMaxSurplus = 64;
constexpr double kSurplusIdleSeconds = 2;
constexpr Index kMaxHeaderBytes = 1 << 16;
constexpr std::chrono::milliseconds kTick{50};

void RaiseFileLimit(const ServeOptions &options) {
  constexpr Index kFilesPerUpload = 8, kOtherFiles = 64;  // An upload's are for ffmpeg.
  const rlim_t needed =
      options.max_connections + kMaxSurplus + kFilesPerUpload * options.max_uploads + kOtherFiles;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, needed);
  if (setrlimit(RLIMIT_NOFILE, &files) != 0)
    JEBENA_ERROR << "The server needs " << needed << " open files, but may have " << files.rlim_max
                 << ". Lower --max-connections or --max-uploads, or raise 'ulimit -Hn'.";
}

// The server's own kind of response needs a request to answer.
void RefuseHeader(const std::string &fault, ClientSocket *socket) {
  const std::string body =
      ApiError(400, "malformed", "The request's header is malformed. " + fault).Json();
  Poco::Net::HTTPResponse response("HTTP/1.1", Poco::Net::HTTPResponse::HTTP_BAD_REQUEST);
  response.setKeepAlive(false);
  response.setContentType(kJsonType);
  response.setContentLength(Size(body));
  std::ostringstream header;
  response.write(header);
  const std::string bytes = header.str() + body;
  socket->sendBytes(bytes.data(), static_cast<int>(bytes.size()), 0);
}

}  // namespace

struct Connections::Connection {
  // Only a waiting connection may be ended to make room, and only its own thread makes it busy.
  enum class Stage { kWaiting, kBusy, kEvicted, kEnded };

  Connection(int descriptor, double idle_seconds, bool is_beyond_limit)
      : socket(new ClientSocket(descriptor, idle_seconds)),
        owner(socket),
        is_surplus(is_beyond_limit) {}

  bool StopWaiting(Stage next) {
    Stage expected = Stage::kWaiting;
    return stage.compare_exchange_strong(expected, next);
  }

  ClientSocket *socket;
  Poco::Net::StreamSocket owner;
  bool is_surplus;
  std::atomic<Stage> stage{Stage::kWaiting};
  std::atomic<double> waiting_since{SteadySeconds()};
  std::thread thread;
};

Connections::Connections(const ServeOptions &options, Handler handle)
    : options_(options), handle_(std::move(handle)) {
  RaiseFileLimit(options);
}

Connections::~Connections() {
  constexpr double kSecondsForLastAnswers = 5;
  for (Connection &connection : all_) connection.socket->Interrupt();
  const double end = SteadySeconds() + kSecondsForLastAnswers;
  while (HasRequests() && SteadySeconds() < end) std::this_thread::sleep_for(kTick);
  for (Connection &connection : all_) shutdown(connection.socket->sockfd(), SHUT_RDWR);
  for (Connection &connection : all_) connection.thread.join();
}

void Connections::Accept(const Poco::Net::ServerSocket &listener) {
  pollfd request{listener.impl()->sockfd(), POLLIN, 0};
  const bool has_client = poll(&request, 1, kTick.count()) > 0;
  ForgetEnded();
  if (!has_client) return;
  const int descriptor = accept4(request.fd, nullptr, nullptr, SOCK_CLOEXEC);
  if (descriptor < 0) return std::this_thread::sleep_for(kTick);  // Files may have run out.
  const Index num_served = std::count_if(all_.begin(), all_.end(), [](const Connection &other) {
    return !other.is_surplus && other.stage != Connection::Stage::kEvicted;
  });
  const bool is_surplus = num_served >= options_.max_connections && !MakeRoom();
  Connection &connection = all_.emplace_back(
      descriptor, is_surplus ? kSurplusIdleSeconds : options_.idle_seconds, is_surplus);
  if (is_surplus && Size(all_) > options_.max_connections + kMaxSurplus) return all_.pop_back();
  try {
    connection.thread = std::thread([this, &connection] {
      try {
        Converse(&connection);
      } catch (const Poco::Exception &) {
        // The connection has broken, so there is no one to tell.
      } catch (const std::exception &error) {
        JEBENA_LOG << "ERROR: " << error.what();
      }
      connection.socket->Linger();
      connection.stage = Connection::Stage::kEnded;
    });
  } catch (const std::system_error &) {
    all_.pop_back();  // No more threads are allowed.
  }
}

bool Connections::HasRequests() const {
  return std::any_of(all_.begin(), all_.end(), [](const Connection &connection) {
    return connection.stage == Connection::Stage::kBusy;
  });
}

void Connections::ForgetEnded() {
  all_.remove_if([](Connection &connection) {
    if (connection.stage != Connection::Stage::kEnded) return false;
    connection.thread.join();
    return true;
  });
}

bool Connections::MakeRoom() {
  constexpr double kLeastSeconds = 1;
  Connection *oldest = nullptr;
  double since = SteadySeconds() - kLeastSeconds;
  for (Connection &connection : all_) {
    if (connection.is_surplus || connection.stage != Connection::Stage::kWaiting ||
        connection.waiting_since > since)
      continue;
    oldest = &connection;
    since = connection.waiting_since;
  }
  if (oldest == nullptr || !oldest->StopWaiting(Connection::Stage::kEvicted)) return false;
  oldest->socket->Interrupt();
  return true;
}

void Connections::Converse(Connection *connection) const {
  ClientSocket &socket = *connection->socket;
  socket.setNoDelay(true);
  Poco::Net::HTTPServerParams::Ptr parameters = new Poco::Net::HTTPServerParams;
  // The session would close the socket, which must stay ours until the thread has ended.
  struct BorrowingSession : Poco::Net::HTTPServerSession {
    using HTTPServerSession::HTTPServerSession;
    ~BorrowingSession() override { detachSocket(); }
  } session(connection->owner, parameters);

  for (bool goes_on = true; goes_on;) {
    socket.Allow(kMaxHeaderBytes);
    {
      Poco::Net::HTTPServerResponseImpl response(session);  // Its end flushes the answer.
      std::optional<Poco::Net::HTTPServerRequestImpl> request;
      std::string fault = "It is too long.";
      try {
        request.emplace(response, session, parameters.get());
      } catch (const Poco::Exception &error) {
        fault = error.displayText();
      }
      const ClientSocket::State state = socket.GetState();
      if (state != ClientSocket::State::kOpen && state != ClientSocket::State::kOverLimit) return;
      if (!connection->StopWaiting(Connection::Stage::kBusy)) return;
      if (request && state == ClientSocket::State::kOpen) {
        Exchange exchange{*request, response, socket, connection->is_surplus};
        handle_(&exchange);
      } else {
        RefuseHeader(fault, &socket);
      }
      goes_on =
          request && response.getStatus() != 101 && response.sent() && response.getKeepAlive();
    }
    connection->waiting_since = SteadySeconds();
    connection->stage = Connection::Stage::kWaiting;
  }
}

}  // namespace jebena
