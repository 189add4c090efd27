#pragma once

#include <map>
#include <optional>
#include <string>

#include "audio/wave.h"
#include "io/table_source.h"

namespace jebena {

// Reads a table of audio in order, with some utterances at other speeds. Those get the samples that
// perturb-speed would write, and neighbours in a script then share the decoding of their audio.
class WaveReader {
 public:
  // `speeds_rspecifier` is a table of utterances and their speeds, or empty.
  WaveReader(const std::string &rspecifier, const std::string &speeds_rspecifier);

  // Null at the end. The wave lasts until the next call.
  const Wave *Next(std::string *utterance);
  Index NumSkipped() const { return source_.NumSkipped(); }

 private:
  void Decode();

  std::optional<std::map<std::string, double>> speeds_;
  TableSource source_;
  std::string location_;  // Of `decoded_`, in a script.
  Wave decoded_, perturbed_;
};

}  // namespace jebena
