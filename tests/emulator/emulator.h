#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "base/index.h"

// A GPU in software, under the unchanged CUDA back end. It checks logic and limits, and says
// nothing about speed. docs/gpu.md lists what it catches.

namespace jebena::emulator {

// For a tool, the environment variables named here set these.
struct Settings {
  int num_cards = 1;
  int architecture = 90;           // JEBENA_EMULATED_SM
  Index memory = Index{80} << 30;  // JEBENA_EMULATED_MIB, in MiB
  // JEBENA_EMULATED_LEFT_KIB: another program takes all but this much, once the card has been
  // opened.
  Index memory_left = 0;
  std::string faulty_kernel;  // JEBENA_EMULATED_FAULT: kernels with this in their name fault.
  bool executes = true;       // If not, calls are checked but nothing is computed.
  bool has_grouped_products = true, has_epilogues = true, has_virtual_memory = true;
};

struct Work {
  Index launches = 0, copies = 0;  // Clearing memory counts as a copy.
  // Read and written on the card. A kernel's are counted (traffic.h) only on a device that was
  // opened for debugging, where each tensor is an allocation of its own.
  double bytes = 0;
};

struct Counts {
  Index launches = 0;                    // Of kernels and of matrix products.
  Index stalls = 0;                      // Waits by the host that left the card with nothing to do.
  std::set<std::string> kernel_names{};  // As typeid gives them.
  // In grouped bf16 calls: those with an extent that is no multiple of 8. cuBLAS may launch each
  // of them alone.
  Index unpadded_products = 0;
  std::map<std::pair<std::string, std::string>, Work> work{};  // By op, and by kernel or call.
};

Settings &GetSettings();
Counts &GetCounts();

// Drops queued work, forgets a fault, and restores the settings and counts.
void Reset();

}  // namespace jebena::emulator
