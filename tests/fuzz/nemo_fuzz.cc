// Parakeet's sources. The first byte says what the rest is: a .nemo file, the YAML to put into an
// intact one, or a file of an intact folder.
#include "base/files.h"
#include "fuzz/harness.h"
#include "interop/nemo/import_nemo.h"
#include "interop/nemo/tar_archive.h"
#include "support/paths.h"

namespace jebena {
namespace {

const std::vector<std::string> kFolderFiles{"config.json", "processor_config.json",
                                            "tokenizer.json", "model.safetensors"};

std::string Yaml() {
  return std::string(TarArchive(DataPath("parakeet/hybrid.nemo")).Get("model_config.yaml"));
}

// With spaces for what is missing, so that the archive's header stays right.
std::string ArchiveWithYaml(std::string yaml) {
  static const std::string archive = ReadFile(DataPath("parakeet/hybrid.nemo")), original = Yaml();
  yaml.resize(original.size(), ' ');
  return std::string(archive).replace(archive.find(original), yaml.size(), yaml);
}

std::string WriteSource(char kind, const std::string &bytes) {
  if (kind == 'N' || kind == 'Y')
    return FuzzScratch().Rewrite("in.nemo", kind == 'N' ? bytes : ArchiveWithYaml(bytes));
  for (Index i = 0; i < Size(kFolderFiles); ++i)
    FuzzScratch().Rewrite(
        kFolderFiles[i],
        kind == '0' + i ? bytes : ReadFile(DataPath("parakeet/tdt/" + kFolderFiles[i])));
  return FuzzScratch().Path();
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds{"N" + ReadFile(DataPath("parakeet/ctc.nemo")), "Y" + Yaml()};
  for (Index i = 0; i < 3; ++i)
    seeds.push_back(std::to_string(i) + ReadFile(DataPath("parakeet/tdt/" + kFolderFiles[i])));
  return seeds;
}

void Fuzz(const std::string &bytes) {
  if (bytes.empty()) return;
  const Model model = ImportNemo(WriteSource(bytes[0], bytes.substr(1)), {});
  MustSucceed([&] {
    model.Save(FuzzScratch().Path("model"));
    Model::Load(FuzzScratch().Path("model"), CpuDevice());
  });
}

}  // namespace jebena
