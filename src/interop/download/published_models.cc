#include "interop/download/published_models.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {

Index PublishedModel::NumBytes() const {
  Index total = 0;
  for (const PublishedFile &file : files) total += file.num_bytes;
  return total;
}

const std::vector<PublishedModel> &PublishedModels() {
  constexpr char kCcBy[] = "CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/)";
  static const std::vector<PublishedModel> models{
      {"parakeet-tdt-0.6b-v3",
       "25 European languages, with case, punctuation and numerals",
       "nvidia/parakeet-tdt-0.6b-v3",
       "541d1f99c6b0c3cd0b11a95167540bb8edefd82b",
       PublishedModel::Layout::kTransformers,
       {
           {"config.json", 1153,
            "e747b85e1bdfd300c8b8ac63bac8dd5221f8fe9bc275b48d06c735fcd6971b6e"},
           {"processor_config.json", 392,
            "8346a93a3b987fa1dec57a78f045cd0817d21786589a5a096b41a57a446fd1d7"},
           {"tokenizer.json", 1159960,
            "bd321b096832a3f270bd3b2a88823957920f1a5c5ada71114a26ea729d0cbe91"},
           {"model.safetensors", 2508311120,
            "3a2026366188c8c68598edbbff92f8d11590a08e0ae2e6775544e7b07d6a5e11"},
       },
       "NVIDIA",
       kCcBy},
      {"parakeet-ctc-0.6b",
       "English, in lower case",
       "nvidia/parakeet-ctc-0.6b",
       "ad09ba1cc62743fbc9814de5d2016fca9096485a",
       PublishedModel::Layout::kTransformers,
       {
           {"config.json", 962, "5949e3fa6c27692c60a73ffd374fbaa076dd5cd96128c03830757b97b14d097d"},
           {"preprocessor_config.json", 314,
            "7f26808482a58d8dd187c4b87364810292b91ed7721e099bdbb05ca50da37a98"},
           {"tokenizer.json", 412363,
            "f3f1dd45c3889ed2b5bf67180caf05f51d7d7e4948c20e5f24d8c24df9cc47aa"},
           {"model.safetensors", 2435506188,
            "a1f5b1d2bc66d4a812a1c8ea48a9aa8678f863e1bd3ecbec3c75abd720897fda"},
       },
       "NVIDIA",
       kCcBy},
      // Its revision and checksums are unknown to us. A checkpoint has checksums of its own.
      {"icefall-librispeech",
       "English, in upper case; a Zipformer trained on LibriSpeech",
       "Zengwei/icefall-asr-librispeech-zipformer-2023-05-15",
       "main",
       PublishedModel::Layout::kIcefall,
       {{"data/lang_bpe_500/bpe.model", 250'000, ""}, {"exp/pretrained.pt", 265'000'000, ""}},
       "The authors of icefall",
       "as its repository states"},
  };
  return models;
}

const PublishedModel &FindPublishedModel(const std::string &name) {
  std::vector<std::string> names;
  for (const PublishedModel &model : PublishedModels()) {
    if (model.name == name || model.repository == name) return model;
    names.push_back(model.name);
  }
  JEBENA_ERROR << "There is no model " << Quoted(name) << ". The models are " << Join(names, ", ")
               << ". asr-import-nemo and asr-import-icefall take others that you have downloaded.";
}

std::string ListPublishedModels() {
  std::string text;
  for (const PublishedModel &model : PublishedModels())
    text += fmt::format("{:<22} {:.1f} GB  {}\n", model.name,
                        static_cast<double>(model.NumBytes()) / 1e9, model.description);
  return text;
}

}  // namespace jebena
