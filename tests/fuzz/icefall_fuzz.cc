// icefall's checkpoints and token lists. The first byte says what the rest is: a whole file, a
// pickle to put among intact storages (changes to a file seldom pass its checksums), or a list.
#include "base/error.h"
#include "fuzz/harness.h"
#include "interop/icefall/import_icefall.h"
#include "support/torch_writer.h"

namespace jebena {
namespace {

struct Original {
  Original() {
    const Network network(CpuDevice(), torch_writer::LeastConfig(), FreshParameters(1));
    pickle = torch_writer::Checkpoint::Pickled(
        {{"model", torch_writer::Dictionary(checkpoint.Add(network))},
         {"num_heads", torch_writer::String("1")},
         {"encoder_unmasked_dim", torch_writer::String("3")},
         {"feature_dim", torch_writer::Integer(80)}});
  }

  torch_writer::Checkpoint checkpoint;
  std::string pickle;
};

const Original &GetOriginal() {
  static const Original original;
  return original;
}

}  // namespace

std::vector<std::string> Seeds() {
  const auto &[checkpoint, pickle] = GetOriginal();
  return {"F" + checkpoint.WithPickle(pickle), "F" + torch_writer::Checkpoint().WithPickle("}."),
          "P" + pickle, "P\x80\x04}\x94\x8c\x05model\x94h\x01h\x01\x93)\x81\x8a\x01\xff\x86s.",
          std::string("T") + torch_writer::kTokens};
}

void Fuzz(const std::string &bytes) {
  if (bytes.empty()) return;
  const std::string rest = bytes.substr(1);
  if (bytes[0] == 'T') {
    const Tokenizer tokenizer = Tokenizer::FromFile(FuzzScratch().Rewrite("list", rest));
    tokenizer.Decode({tokenizer.VocabSize() - 1});
    MustSucceed([&] {
      JEBENA_CHECK(Tokenizer::FromSerialized(tokenizer.Serialized(), "list").Serialized() ==
                   tokenizer.Serialized());
    });
    return;
  }
  static const std::string tokens = FuzzScratch().Write("tokens.txt", torch_writer::kTokens);
  const std::string file = bytes[0] == 'F' ? rest : GetOriginal().checkpoint.WithPickle(rest);
  const Model model = ImportIcefall(FuzzScratch().Rewrite("in.pt", file), tokens, {}, CpuDevice());
  MustSucceed([&] {
    model.Save(FuzzScratch().Path("model"));
    Model::Load(FuzzScratch().Path("model"), CpuDevice());
  });
}

}  // namespace jebena
