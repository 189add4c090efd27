#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/output.h"
#include "data/dir/utterance_list.h"

// A stamp is a fingerprint of what an utterance's audio was when something was made from it, so
// that a later change shows. Its files are the one in wav.scp, or those that the command there
// names; no command is run. Files with the same name, size and time count as the same. Others are
// compared by their bytes, so copying or moving a corpus changes nothing.

namespace jebena {

// The table of a data directory that has the stamps from when its features were stored.
inline constexpr char kStampTable[] = "utt2stamp";

// Hashes, each of them 0 where it is not known.
struct AudioStamp {
  std::uint64_t cut = 0;       // The segment and the channel.
  std::uint64_t location = 0;  // As wav.scp has it.
  std::uint64_t status = 0;    // The files' sizes and times.
  std::uint64_t contents = 0;  // Their bytes, and the other words of a command.

  bool IsKnown() const { return cut != 0; }
  static std::optional<AudioStamp> Parse(std::string_view text);
  std::string ToText() const;
};

// The audio of a directory's utterances, from wav.scp and segments alone, which may have faults.
// With `ids`, it has those utterances in that order, and no location where the tables give none.
UtteranceList ListAudioOf(const std::string &directory, const UtteranceList *ids = nullptr);

// The stamps in a table, by utterance. Those that it lacks are not known, nor is any if there is no
// such file. `first_unmatched` gets the first id that is no utterance's.
std::vector<AudioStamp> ReadStamps(const std::string &path, const UtteranceList &utterances,
                                   std::string *first_unmatched = nullptr);
void WriteStamps(const UtteranceList &utterances, const std::vector<AudioStamp> &stamps,
                 Output *output);

// Which files are read through. Those whose earlier stamp still holds never are.
enum class Hashing { kAll, kToCompare };

// `earlier` has a stamp for each utterance. Audio that has vanished keeps it.
std::vector<AudioStamp> StampAudio(const UtteranceList &utterances,
                                   const std::vector<AudioStamp> &earlier, Hashing hashing);

// Such as "The segment of 'a' has changed", or "" if it has not or the earlier stamp is not known.
std::string DescribeChange(const UtteranceList &utterances, Index u, const AudioStamp &earlier,
                           const AudioStamp &now);

// The same for the first utterance that has changed, is new or is gone, since the stamps in a table
// were taken. `now` gets the present ones. `known` may have more stamps, which spare some hashing.
std::string FirstChangeSince(const std::string &path, const UtteranceList &utterances,
                             Hashing hashing, const std::vector<AudioStamp> &known,
                             std::vector<AudioStamp> *now);

}  // namespace jebena
