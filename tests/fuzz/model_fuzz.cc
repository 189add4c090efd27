// Model files: settings, architecture, tokeniser and weights.
#include "feat/feature_extractor.h"
#include "fuzz/edited_file.h"
#include "fuzz/harness.h"
#include "model/model.h"
#include "support/paths.h"

namespace jebena {

namespace {

const SafetensorsReader &Original() {
  static const SafetensorsReader file(DataPath("digits/model-v1.safetensors"));
  return file;
}

}  // namespace

std::vector<std::string> Seeds() {
  return EditsThatChangeNothing(Original(), {"tokenizer.model", "ctc_output.1.bias"});
}

void Fuzz(const std::string &bytes) {
  const Model model = Model::Load(WriteEdited(Original(), bytes), CpuDevice());
  model.tokenizer.Decode(model.tokenizer.Encode("ONE two"));
  if (model.features)
    model.transform.Apply(FeatureExtractor(*model.features).Compute({16000, Matrix(1, 800)}));
}

}  // namespace jebena
