#pragma once

#include <Poco/Net/StreamSocketImpl.h>

#include <atomic>

#include "base/index.h"

namespace jebena {

// The socket under Poco's parsers, which bounds the time and the bytes that a client can take from
// them. A timeout on each call would not do, since a byte now and then would reset it. So the time
// spent waiting is taken from an allowance, which only bytes at a steady rate refill.
class ClientSocket : public Poco::Net::StreamSocketImpl {
 public:
  static constexpr double kLeastBytesPerSecond = 4000;

  enum class State { kOpen, kClosed, kTimedOut, kOverLimit, kInterrupted };

  // Takes over the descriptor.
  ClientSocket(int descriptor, double idle_seconds);

  // Fills the allowance of time, and allows so many more bytes to be received.
  void Allow(Index max_bytes);
  // Once it is not open, Poco finds the input at its end.
  State GetState() const { return is_interrupted_ ? State::kInterrupted : state_; }
  // Whether the client has left or Interrupt was called, found without reading or waiting.
  bool HasHungUp() const;
  // Ends the input, from any thread. An answer can still be sent.
  void Interrupt();
  // Ends the output, and discards input for a moment. Closing with input unread would reset the
  // connection, and the client might never see the answer.
  void Linger();

  using StreamSocketImpl::receiveBytes;
  int receiveBytes(void *buffer, int length, int flags) override;
  // Sends all, or throws a Poco::Exception.
  int sendBytes(const void *buffer, int length, int flags) override;

 private:
  // After a call has failed: whether it is worth another.
  bool WaitFor(int events);
  void Refill(Index num_bytes);

  double idle_seconds_, seconds_left_;
  Index bytes_left_ = 0;
  State state_ = State::kOpen;
  std::atomic<bool> is_interrupted_{false};
};

}  // namespace jebena
