#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "data/dir/table_kind.h"

// What can be wrong with a data directory.

namespace jebena {

// What fix-data-dir does about a fault.
enum class Remedy { kNone, kRewrite, kDrop, kByHand };

struct Fault {
  const char *name;
  bool is_error;  // Otherwise the directory works, though perhaps not as meant.
  Remedy remedy;
};

namespace fault {

inline constexpr Fault kUnusableFile = {"unusable file", true, Remedy::kByHand};
inline constexpr Fault kMalformed = {"malformed line", true, Remedy::kDrop};
inline constexpr Fault kRepeatedLine = {"duplicate line", true, Remedy::kRewrite};
inline constexpr Fault kConflict = {"duplicate id", true, Remedy::kDrop};
inline constexpr Fault kMissingId = {"missing id", true, Remedy::kDrop};
inline constexpr Fault kStaleSpk2Utt = {"stale spk2utt", true, Remedy::kRewrite};
inline constexpr Fault kRefusedCommand = {"refused command", true, Remedy::kByHand};
inline constexpr Fault kUnreadableAudio = {"unreadable audio", true, Remedy::kDrop};
inline constexpr Fault kUnreadableFeatures = {"unreadable features", true, Remedy::kDrop};
inline constexpr Fault kMismatchedFeatures = {"mismatched features", true, Remedy::kByHand};
inline constexpr Fault kStaleFeatures = {"stale features", true, Remedy::kNone};
inline constexpr Fault kOutsideAudio = {"segment outside its audio", true, Remedy::kDrop};
inline constexpr Fault kLongTranscript = {"transcript too long", true, Remedy::kDrop};
inline constexpr Fault kUnusedLine = {"unused line", false, Remedy::kDrop};
inline constexpr Fault kMissingDetail = {"incomplete table", false, Remedy::kNone};
inline constexpr Fault kCutOff = {"cut-off audio", false, Remedy::kNone};
inline constexpr Fault kStaleDuration = {"stale duration", false, Remedy::kNone};
inline constexpr Fault kSuspectFeatures = {"features perhaps stale", false, Remedy::kNone};
inline constexpr Fault kUncheckedCommand = {"unchecked command", false, Remedy::kNone};
inline constexpr Fault kMixedRates = {"mixed sample rates", false, Remedy::kNone};

}  // namespace fault

struct Finding {
  const Fault &fault;
  std::string message;  // With the file and line.
  // What Remedy::kDrop drops.
  Subject subject = Subject::kUtterance;
  std::string_view id{};
};

using FindingListener = std::function<void(const Finding &)>;

}  // namespace jebena
