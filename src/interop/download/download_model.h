#pragma once

#include <string>

#include "interop/download/published_models.h"
#include "interop/nemo/import_nemo.h"

namespace jebena {

// Where Hugging Face's own clients would look.
struct Hub {
  static Hub FromEnvironment();

  std::string endpoint, token;
  std::string cache;  // It is only read.
};

struct DownloadOptions {
  ModelOutputOptions output;
  std::string download_dir;  // Empty for the user's cache.

  void Register(OptionSet *options);
};

// The work of asr-download. After a failure there is no model, and what had arrived is kept for the
// next try.
void DownloadModel(const PublishedModel &published, const Hub &hub, const std::string &model_path,
                   const DownloadOptions &options);

}  // namespace jebena
