#pragma once

#include <csignal>

namespace jebena {

// Installs `handler`, under which system calls restart, and leaves the action before it in `outer`.
// False if the signal is ignored, as SIGINT is in a shell's background job; it then stays so.
inline bool CatchUnlessIgnored(int signal, void (*handler)(int), struct sigaction *outer) {
  sigaction(signal, nullptr, outer);
  if (outer->sa_handler == SIG_IGN) return false;
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
  return true;
}

}  // namespace jebena
