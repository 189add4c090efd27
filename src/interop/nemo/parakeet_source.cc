#include "interop/nemo/parakeet_source.h"

namespace jebena {

std::string Renamed(std::string name, const Renaming &renaming) {
  for (const auto &[from, to] : renaming)
    if (const std::size_t at = name.find(from); at != std::string::npos)
      name.replace(at, from.size(), to);
  return name;
}

ConformerConfig &ChooseFastConformer(NetworkConfig *config) {
  config->architecture.encoder = ConformerConfig::kName;
  auto &conformer = config->architecture.Of<ConformerConfig>();
  conformer.subsampling = 8;
  conformer.norm = NormKind::kBatch;
  conformer.has_final_norm = false;
  return conformer;
}

}  // namespace jebena
