#include "serve/client_socket.h"

#include <Poco/Net/NetException.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>

#include "serve/steady_seconds.h"

namespace jebena {

ClientSocket::ClientSocket(int descriptor, double idle_seconds)
    : StreamSocketImpl(descriptor), idle_seconds_(idle_seconds), seconds_left_(idle_seconds) {}

void ClientSocket::Allow(Index max_bytes) {
  seconds_left_ = idle_seconds_;
  bytes_left_ = max_bytes;
}

bool ClientSocket::HasHungUp() const {
  pollfd request{sockfd(), POLLRDHUP, 0};
  return is_interrupted_ || ::poll(&request, 1, 0) > 0;
}

void ClientSocket::Interrupt() {
  is_interrupted_ = true;
  ::shutdown(sockfd(), SHUT_RD);
}

void ClientSocket::Linger() {
  constexpr double kSeconds = 2;
  ::shutdown(sockfd(), SHUT_WR);
  char discarded[1 << 14];
  const double end = SteadySeconds() + kSeconds;
  while ((seconds_left_ = end - SteadySeconds()) > 0 && !is_interrupted_) {
    const Index count = recv(sockfd(), discarded, sizeof discarded, MSG_DONTWAIT);
    if (count == 0 || (count < 0 && !WaitFor(POLLIN))) return;
  }
}

int ClientSocket::receiveBytes(void *buffer, int length, int flags) {
  if (state_ == State::kOpen && bytes_left_ <= 0) state_ = State::kOverLimit;
  while (GetState() == State::kOpen) {
    const Index count =
        recv(sockfd(), buffer, std::min<Index>(length, bytes_left_), flags | MSG_DONTWAIT);
    if (count > 0) {
      bytes_left_ -= count;
      Refill(count);
      return static_cast<int>(count);
    }
    if (count == 0)
      state_ = State::kClosed;
    else
      WaitFor(POLLIN);
  }
  return 0;
}

int ClientSocket::sendBytes(const void *buffer, int length, int flags) {
  for (Index done = 0; done < length;) {
    const Index count = send(sockfd(), static_cast<const char *>(buffer) + done, length - done,
                             flags | MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && !WaitFor(POLLOUT)) throw Poco::Net::ConnectionAbortedException();
    done += std::max<Index>(count, 0);
    Refill(std::max<Index>(count, 0));
  }
  return length;
}

bool ClientSocket::WaitFor(int events) {
  const bool is_broken = errno != EAGAIN && errno != EINTR;
  if (is_broken || seconds_left_ <= 0) {
    if (state_ == State::kOpen) state_ = is_broken ? State::kClosed : State::kTimedOut;
    return false;
  }
  pollfd request{sockfd(), static_cast<std::int16_t>(events), 0};
  const double start = SteadySeconds();
  ::poll(&request, 1, static_cast<int>(std::ceil(seconds_left_ * 1000)));
  seconds_left_ -= SteadySeconds() - start;
  return true;
}

void ClientSocket::Refill(Index num_bytes) {
  seconds_left_ = std::min(seconds_left_ + num_bytes / kLeastBytesPerSecond, idle_seconds_);
}

}  // namespace jebena
