#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "interop/torch/pickle.h"
#include "interop/torch/zip_archive.h"

namespace jebena {

// Where a tensor lies in a TorchFile, which must outlive it.
struct TorchTensor {
  std::string_view type;     // Such as "FloatStorage".
  std::string_view storage;  // The key of the elements, which tensors may share.
  Index offset = 0;          // In elements, like the strides.
  std::vector<Index> shape{}, strides{};
};

using StateDict = std::map<std::string, TorchTensor>;

// A file of torch.save from PyTorch 1.6 on: a ZIP archive of one pickle and the tensors' elements.
// Errors speak of it as "it", for the caller to name.
class TorchFile {
 public:
  // The bytes must outlive it.
  explicit TorchFile(std::string_view bytes);

  const PickleObject &Root() const { return pickle_.Root(); }
  // The tensors of a dictionary that has nothing else. Together they have no more elements than
  // the file has bytes, so their shapes are safe to allocate.
  StateDict Tensors(const PickleObject &dictionary) const;
  // Row-major. Throws unless the elements are floats, and are all there.
  std::vector<double> Read(const TorchTensor &tensor) const;

 private:
  Index num_bytes_;
  ZipArchive archive_;
  std::string folder_;  // The one that holds all entries, with its slash.
  Pickle pickle_;
};

}  // namespace jebena
