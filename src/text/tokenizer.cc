#include "text/tokenizer.h"

#include <sentencepiece_processor.h>

#include <algorithm>
#include <cstdlib>
#include <unordered_map>

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "text/token_list.h"

namespace jebena {
namespace {

// A recogniser may give any sequence of byte pieces. Those that are no text become U+FFFD.
std::string WithoutBrokenCharacters(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const int length = bytes[0] == '\0' ? 0 : Utf8Length(bytes);
    text += length > 0 ? bytes.substr(0, length) : "\ufffd";
    bytes.remove_prefix(std::max(length, 1));
  }
  return text;
}

// A SentencePiece model opens with its first piece, whose score has a tag that no text contains.
bool LooksLikeSentencePiece(std::string_view bytes) {
  return StartsWith(bytes, "\n") && bytes.substr(0, 64).find('\x15') != std::string_view::npos;
}

// As in "<0xE4>".
bool LooksLikeByte(std::string_view piece) {
  return piece.size() == 6 && StartsWith(piece, "<0x") &&
         piece.find_first_not_of("0123456789ABCDEF", 3) == 5 && piece[5] == '>';
}

// As in "<pad>" and "<|nospeech|>".
bool LooksLikeTag(std::string_view piece) {
  return piece.size() > 2 && piece.front() == '<' && piece.back() == '>';
}

bool BeginsWithReservedPieces(const std::vector<std::string> &pieces) {
  const auto &reserved = Tokenizer::kReservedPieces;
  return pieces.size() >= reserved.size() &&
         std::equal(reserved.begin(), reserved.end(), pieces.begin());
}

// In Turkish and Azeri, ı is over half as common as i. A model of other languages may have a few.
bool HaveTurkicLetters(const std::vector<std::string> &pieces) {
  const auto count = [&](const char *lower, const char *upper) {
    return std::count_if(pieces.begin(), pieces.end(), [&](const std::string &piece) {
      return !LooksLikeTag(piece) &&
             (piece.find(lower) != std::string::npos || piece.find(upper) != std::string::npos);
    });
  };
  return 4 * count("ı", "İ") > count("i", "I");
}

}  // namespace

struct Tokenizer::Model {
  void SetPieces(std::vector<std::string> all) {
    pieces = std::move(all);
    for (Index id = 0; id < Size(pieces); ++id) ids.emplace(pieces[id], id);
    lone_word_mark = Find(kWordMark);
    is_foreign = !BeginsWithReservedPieces(pieces);
    is_turkic = HaveTurkicLetters(pieces);
    unknown = processor ? processor->unk_id() : Find(kReservedPieces.back());
    for (Index id = 0; id < Size(pieces); ++id)
      is_control.push_back(is_foreign ? id == unknown || (!IsByte(id) && LooksLikeTag(pieces[id]))
                                      : id < unknown);
  }

  Index Find(std::string_view piece) const {
    const auto found = ids.find(piece);
    return found == ids.end() ? -1 : found->second;
  }

  bool IsByte(Index id) const {
    return processor ? processor->IsByte(static_cast<int>(id)) : LooksLikeByte(pieces[id]);
  }

  std::string serialized;
  std::optional<sentencepiece::SentencePieceProcessor> processor;  // None for a list of tokens.
  std::vector<std::string> pieces;
  std::unordered_map<std::string_view, Index> ids;
  Index lone_word_mark = -1;  // Its id. A model of whole words has none.
  Index unknown = -1;
  bool is_foreign = false, is_turkic = false;
  std::vector<bool> is_control;  // By id.
};

Tokenizer Tokenizer::FromLangDir(const std::string &dir) {
  const std::string path = dir + "/bpe.model";
  return FromSerialized(ReadFile(path), path);
}

Tokenizer Tokenizer::FromFile(const std::string &path) {
  const std::string bytes = ReadFile(path);
  if (StartsWith(bytes, "version https://git-lfs"))
    JEBENA_ERROR << path << " is only a Git LFS pointer. Fetch the file with 'git lfs pull'.";
  return LooksLikeSentencePiece(bytes) ? FromSerialized(bytes, path) : FromTokenList(bytes, path);
}

Tokenizer Tokenizer::FromTokenList(std::string_view text, const std::string &origin) {
  const auto model = std::make_shared<Model>();
  model->SetPieces(ParseTokenList(text, origin));
  if (model->is_foreign)
    JEBENA_ERROR << origin << " does not begin with the tokens <blk>, <sos/eos> and <unk>.";
  model->serialized = TokenListText(model->pieces);
  return Tokenizer(model);
}

Tokenizer Tokenizer::FromSerialized(std::string_view bytes, const std::string &origin) {
  if (StartsWith(bytes, kReservedPieces[kBlank])) return FromTokenList(bytes, origin);
  const auto model = std::make_shared<Model>();
  model->serialized = bytes;
  sentencepiece::SentencePieceProcessor &processor = model->processor.emplace();
  if (!processor.LoadFromSerializedProto(model->serialized).ok())
    JEBENA_ERROR << origin << " is damaged or is not a SentencePiece model.";
  std::vector<std::string> pieces(processor.GetPieceSize());
  for (int id = 0; id < Size(pieces); ++id) pieces[id] = processor.IdToPiece(id);
  if (processor.unk_id() == kBlank || pieces[kBlank] != kReservedPieces[kBlank])
    JEBENA_ERROR << origin << " does not begin with the piece <blk>. Make a model with bpe-train.";
  model->SetPieces(std::move(pieces));
  return Tokenizer(model);
}

const std::string &Tokenizer::Serialized() const { return model_->serialized; }

void Tokenizer::WriteLangDir(const std::string &dir) const {
  MakeDirectories(dir);
  Output tokens = Output::ToPath(dir + "/tokens.txt", FileKind::kSymbols);
  tokens.Write(TokenListText(model_->pieces));
  if (!model_->processor) {
    if (FileExists(dir + "/bpe.model"))
      JEBENA_ERROR << dir << " has a bpe.model, which would not match this list of tokens.";
    return tokens.Close();
  }
  Output model = Output::ToPath(dir + "/bpe.model", FileKind::kOtherBinary);
  model.Write(Serialized());
  model.Finish();
  tokens.Close();
  model.Close();
}

Index Tokenizer::VocabSize() const { return Size(model_->pieces); }

Index Tokenizer::UnknownId() const { return model_->unknown; }
bool Tokenizer::IsControl(Index id) const { return model_->is_control.at(id); }
bool Tokenizer::IsForeign() const { return model_->is_foreign; }
bool Tokenizer::IsTurkic() const { return model_->is_turkic; }

const std::string &Tokenizer::Piece(Index id) const {
  JEBENA_CHECK(id >= 0 && id < VocabSize()) << "There is no token " << id << ".";
  return model_->pieces[id];
}

Index Tokenizer::PieceId(const std::string &piece) const { return model_->Find(piece); }

std::optional<char> Tokenizer::ByteOf(Index id) const {
  const std::string &piece = Piece(id);
  if (!model_->IsByte(id)) return std::nullopt;
  return static_cast<char>(std::strtol(piece.c_str() + 1, nullptr, 16));
}

// Word by word, since SentencePiece would merge a run of unknown words into one token.
std::vector<Index> Tokenizer::Encode(std::string_view text) const {
  if (!model_->processor)
    JEBENA_ERROR << "The model has only a list of tokens, which cannot spell words. "
                 << "Import it again with its bpe.model in place of tokens.txt.";
  std::vector<Index> ids;
  std::vector<int> word_ids;
  for (const std::string &word : SplitWords(text)) {
    if (std::find(kReservedPieces.begin(), kReservedPieces.end(), word) != kReservedPieces.end()) {
      if (model_->lone_word_mark >= 0) ids.push_back(model_->lone_word_mark);
      ids.push_back(UnknownId());
      continue;
    }
    const auto status = model_->processor->Encode(word, &word_ids);
    if (!status.ok())
      JEBENA_ERROR << "Cannot tokenise " << Quoted(word) << ": " << status.ToString();
    for (const Index id : word_ids) ids.push_back(IsControl(id) ? UnknownId() : id);
  }
  return ids;
}

std::string Tokenizer::Decode(const std::vector<Index> &ids) const {
  std::string text;
  for (const Index id : ids) {
    if (IsControl(id)) continue;
    if (id == UnknownId() && model_->lone_word_mark < 0) text += ' ';
    if (const std::optional<char> byte = ByteOf(id)) {
      text += *byte;
      continue;
    }
    std::string piece = Piece(id);
    for (auto at = piece.find(kWordMark); at != std::string::npos; at = piece.find(kWordMark, at))
      piece.replace(at, kWordMark.size(), " ");
    text += piece;
  }
  return Join(SplitWords(WithoutBrokenCharacters(text)));
}

}  // namespace jebena
