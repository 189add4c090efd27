#pragma once

#include <string>

#include "model/model.h"

namespace jebena {

class OptionSet;

// How a tool that imports a model writes it.
struct ModelOutputOptions {
  std::string precision = "float32";  // Or int8.

  void Register(OptionSet *options);
  bool IsInt8() const { return precision == "int8"; }
};

struct NemoImportOptions {
  ModelOutputOptions output;
  std::string credit{}, licence{};  // Empty for what the source says.

  void Register(OptionSet *options);
};

// `path` is a Parakeet folder in Transformers' layout, or a .nemo file. The model reads its weights
// there. Throws an Error that names the source.
Model ImportNemo(const std::string &path, const NemoImportOptions &options);

// The work of asr-import-nemo. Without --overwrite, it replaces only an earlier import.
void ImportNemoToFile(const std::string &path, const std::string &model_path,
                      const NemoImportOptions &options);

// The first line of the summary in a model file; empty for any other file.
std::string StoredOrigin(const std::string &path);

}  // namespace jebena
