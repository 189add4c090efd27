#pragma once

#include <string>
#include <vector>

#include "model/model.h"

namespace jebena {

class OptionSet;

struct IcefallImportOptions {
  std::string weights = "model";
  Index num_averaged = 0;  // Epochs, ending with the checkpoint's. 0 reads no other file.
  std::vector<Index> num_heads{};

  void Register(OptionSet *options);
};

// An offline Zipformer from a .pt file of icefall's, and its bpe.model or tokens.txt. Throws an
// Error that names the file at fault.
Model ImportIcefall(const std::string &checkpoint_path, const std::string &tokenizer_path,
                    const IcefallImportOptions &options, Device &device);

}  // namespace jebena
