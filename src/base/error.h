#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace jebena {

// A failure that the user can fix. The message gives the facts, then the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A fault of the machine, such as a full disk or a missing program. It says nothing about the
// data, so code that drops bad data must let it pass.
class MachineError : public Error {
 public:
  using Error::Error;
};

// Throws `message` as an error of the same class as `cause`.
[[noreturn]] void Rethrow(const Error &cause, const std::string &message);

// Throws "ACTION: REASON." for an errno. It is a MachineError unless the path itself is at fault.
[[noreturn]] void ThrowSystemError(int code, const std::string &action);

// A fault of our own. It is no Error, so code that skips bad input does not hide it.
class Bug : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

// The text that precedes each line of the log; normally the tool's name.
void SetLogPrefix(const std::string &prefix);

namespace internal {

// Collects streamed values. `&` binds more loosely than `<<`, so the sinks below see all of them.
class Message {
 public:
  Message();
  ~Message();

  template <class Value>
  Message &operator<<(const Value &value) {
    stream_ << value;
    return *this;
  }
  std::string Text() const;

 private:
  std::ostringstream stream_;
};

struct ThrowError {
  [[noreturn]] void operator&(const Message &message) const;
};

struct ThrowMachineError {
  [[noreturn]] void operator&(const Message &message) const;
};

struct ThrowBug {
  const char *file;
  int line;
  const char *condition;
  [[noreturn]] void operator&(const Message &message) const;
};

struct WriteLog {
  const char *label;
  void operator&(const Message &message) const;
};

}  // namespace internal
}  // namespace jebena

// NOLINTBEGIN(bugprone-macro-parentheses): the caller's `<<` must continue the expression.

// Throws an Error for something that the user can fix: JEBENA_ERROR << "Cannot read " << path;
#define JEBENA_ERROR ::jebena::internal::ThrowError() & ::jebena::internal::Message()
#define JEBENA_MACHINE_ERROR ::jebena::internal::ThrowMachineError() & ::jebena::internal::Message()

// Throws a Bug if our own assumption fails. Details may be streamed after it.
#define JEBENA_CHECK(condition)                                                \
  (condition) ? (void)0                                                        \
              : ::jebena::internal::ThrowBug{__FILE__, __LINE__, #condition} & \
                    ::jebena::internal::Message()
#define JEBENA_CHECK_EQ(a, b) JEBENA_CHECK((a) == (b)) << (a) << " is not " << (b) << ". "

// Each writes one line to standard error.
#define JEBENA_LOG ::jebena::internal::WriteLog{""} & ::jebena::internal::Message()
#define JEBENA_WARN ::jebena::internal::WriteLog{"WARNING: "} & ::jebena::internal::Message()

// NOLINTEND(bugprone-macro-parentheses)
