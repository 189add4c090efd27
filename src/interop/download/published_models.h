#pragma once

#include <string>
#include <vector>

#include "base/index.h"

namespace jebena {

struct PublishedFile {
  std::string path;  // In the repository.
  Index num_bytes;   // Only an estimate if there is no checksum.
  std::string sha256;
};

// A model in a repository of Hugging Face.
struct PublishedModel {
  enum class Layout {
    kTransformers,
    kIcefall,  // The files are the tokeniser and the checkpoint.
  };

  std::string name, description, repository, revision;
  Layout layout;
  std::vector<PublishedFile> files;  // The small ones first, so that a refusal comes early.
  std::string author, licence;

  Index NumBytes() const;
};

const std::vector<PublishedModel> &PublishedModels();
// Throws if there is none.
const PublishedModel &FindPublishedModel(const std::string &name);
// For people, with a line for each.
std::string ListPublishedModels();

}  // namespace jebena
