#pragma once

#include <string>

#include "io/safetensors.h"
#include "lm/token_bigram.h"
#include "model/network_config.h"
#include "nn/parameters.h"

// What model files, checkpoints and saved steps have in common.

namespace jebena {

// A kind of file of ours. Every version from 1 up to this one can be read.
struct FileFormat {
  const char *name;
  int version;

  void Stamp(SafetensorsWriter *file) const;
  // Returns the file's version. Throws if it is of another kind, or from a later release.
  int Check(const SafetensorsReader &file) const;
};

// Adds copies of the tensors, each under prefix + name. One held in integers is stored so.
void AddTensors(const std::vector<NamedTensor> &tensors, const std::string &prefix,
                SafetensorsWriter *file);
// The same with no copy of what is in the host's memory, since that would double it. The tensors
// must stay as they are until the file is written.
void LendTensors(const std::vector<NamedTensor> &tensors, const std::string &prefix,
                 SafetensorsWriter *file);
// Overwrites the tensors with those stored so. Throws if one is missing or has another shape.
void ReadTensors(const SafetensorsReader &file, const std::string &prefix,
                 const std::vector<NamedTensor> &tensors);

void AddBytes(const std::string &name, const std::string &bytes, SafetensorsWriter *file);
std::string ReadBytes(const SafetensorsReader &file, const std::string &name);

void AddBigram(const TokenBigram &bigram, SafetensorsWriter *file);
// Throws unless it suits the network.
TokenBigram ReadBigram(const SafetensorsReader &file, const NetworkConfig &config);

// Whether any of its parameters is stored in integers.
bool IsQuantized(const SafetensorsReader &file);

// Writable float32 copies of a file's parameters, which must be finite.
ParameterSource StoredParameters(const SafetensorsReader &file);

// The file's parameters as constants, which the CPU reads in place. With `int8`, those of a
// quantised file stay in integers, and those of another are quantised. Without it, all are float32.
ParameterSource MappedParameters(const SafetensorsReader &file, bool int8);

}  // namespace jebena
