#include "interop/nemo/sentencepiece_model.h"

#include <openssl/evp.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/strings.h"
#include "text/tokenizer.h"

// SentencePiece installs no way to make a model but training, so its protocol buffer is written
// here. The numbers are those of sentencepiece_model.proto.

namespace jebena {
namespace {

using Json = nlohmann::json;

enum PieceType {
  kNormalPiece = 1,
  kUnknownPiece = 2,
  kControlPiece = 3,
  kUserPiece = 4,
  kBytePiece = 6
};

std::string Varint(std::size_t value) {
  std::string bytes;
  for (; value >= 128; value >>= 7) bytes += static_cast<char>(value | 128);
  return bytes + static_cast<char>(value);
}

std::string IntegerField(int number, int value) { return Varint(number << 3) + Varint(value); }

std::string BytesField(int number, std::string_view bytes) {
  return (Varint(number << 3 | 2) + Varint(bytes.size())).append(bytes);
}

std::string PieceField(std::string_view text, float score, PieceType type) {
  const std::string score_field =
      Varint(2 << 3 | 5).append(reinterpret_cast<const char *>(&score), sizeof(score));
  return BytesField(1, BytesField(1, text) + score_field + IntegerField(3, type));
}

std::string FromBase64(const std::string &text) {
  std::string bytes(text.size(), '\0');
  const Index size = EVP_DecodeBlock(reinterpret_cast<unsigned char *>(bytes.data()),
                                     reinterpret_cast<const unsigned char *>(text.data()),
                                     static_cast<int>(text.size()));
  const Index num_padding = EndsWith(text, "==") ? 2 : EndsWith(text, "=") ? 1 : 0;
  if (size < num_padding) JEBENA_ERROR << "Its tokenizer.json has a damaged normaliser.";
  return bytes.substr(0, size - num_padding);
}

// The other steps of the normaliser only deal with spaces, as SentencePiece does by itself.
std::string CharacterMap(const Json &root) {
  if (!root.contains("normalizer")) return "";
  const Json &normalizer = root.at("normalizer");
  const auto map_of = [](const Json &step) {
    return step.contains("precompiled_charsmap") ? FromBase64(step.at("precompiled_charsmap")) : "";
  };
  if (!normalizer.contains("normalizers")) return map_of(normalizer);
  for (const Json &step : normalizer.at("normalizers"))
    if (std::string map = map_of(step); !map.empty()) return map;
  return "";
}

// SentencePiece first joins the pair whose result has the highest score.
std::map<std::string, float> ScoresOfMerges(const Json &merges) {
  std::map<std::string, float> scores;
  for (const Json &merge : merges) {
    const std::string result =
        merge.is_string() ? Join(Split(merge.get<std::string>(), ' '), "")
                          : merge.at(0).get<std::string>() + merge.at(1).get<std::string>();
    scores.emplace(result, -static_cast<float>(scores.size()));
  }
  return scores;
}

std::string RebuildModel(const Json &root, Index num_tokens, Index blank) {
  const Json &model = root.at("model");
  if (model.value("type", "BPE") != "BPE") JEBENA_ERROR << "Its tokenizer.json has no BPE model.";
  std::map<Index, std::string> pieces;
  std::set<Index> added;
  for (const auto &[piece, id] : model.at("vocab").items()) pieces[id.get<Index>()] = piece;
  if (root.contains("added_tokens")) {
    for (const Json &token : root.at("added_tokens"))
      pieces[*added.insert(token.at("id").get<Index>()).first] = token.at("content");
  }
  const std::map<std::string, float> scores = ScoresOfMerges(model.at("merges"));
  const std::string unknown = model.value("unk_token", "<unk>");
  std::string bytes;
  bool has_bytes = false;
  for (Index id = 0; id < num_tokens; ++id) {
    if (id == blank) continue;
    const auto found = pieces.find(id);
    if (found == pieces.end())
      JEBENA_ERROR << "Its network has " << num_tokens
                   << " tokens, but its tokenizer.json has none with the id " << id << ".";
    const std::string &piece = found->second;
    const bool is_byte = Size(piece) == 6 && StartsWith(piece, "<0x");
    has_bytes |= is_byte;
    const auto score = scores.find(piece);
    bytes += PieceField(
        piece, score != scores.end() ? score->second : -static_cast<float>(Size(scores) + id),
        piece == unknown      ? kUnknownPiece
        : is_byte             ? kBytePiece
        : added.count(id) > 0 ? kUserPiece
                              : kNormalPiece);
  }
  constexpr int kBpe = 2;
  const std::string trainer =
      IntegerField(/*model_type*/ 3, kBpe) + IntegerField(/*byte_fallback*/ 35, has_bytes ? 1 : 0);
  return bytes + BytesField(2, trainer) + BytesField(3, BytesField(2, CharacterMap(root)));
}

}  // namespace

std::string SentencePieceFromJson(const std::string &json, Index num_tokens, Index blank) {
  try {
    return RebuildModel(Json::parse(json), num_tokens, blank);
  } catch (const Json::exception &error) {
    JEBENA_ERROR << "Its tokenizer.json is damaged: " << Quoted(error.what()) << ".";
  }
}

// Two messages end to end are one, with their lists joined.
std::string WithBlankFirst(const std::string &model) {
  return PieceField(Tokenizer::kReservedPieces[Tokenizer::kBlank], 0, kControlPiece) + model;
}

}  // namespace jebena
