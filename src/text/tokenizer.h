#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/index.h"

namespace jebena {

// Turns text into the ids of a SentencePiece model, and back. One made from a bare list of
// tokens can only decode. Copies and threads share the model.
class Tokenizer {
 public:
  static constexpr Index kBlank = 0;
  // How bpe-train's models begin, as icefall's do. Of any other, only <blk> is required.
  static constexpr std::array<std::string_view, 3> kReservedPieces = {"<blk>", "<sos/eos>",
                                                                      "<unk>"};
  // U+2581, which begins the first piece of each word.
  static constexpr std::string_view kWordMark = "\xe2\x96\x81";

  // Reads DIR/bpe.model.
  static Tokenizer FromLangDir(const std::string &dir);
  // Reads a bpe.model or a tokens.txt, whichever the file holds.
  static Tokenizer FromFile(const std::string &path);
  // From the bytes of a bpe.model, or any that Serialized() gave. `origin` names them in messages.
  static Tokenizer FromSerialized(std::string_view bytes, const std::string &origin);

  const std::string &Serialized() const;
  // Writes DIR/tokens.txt and, unless there is only that list, DIR/bpe.model. Makes DIR if need be.
  void WriteLangDir(const std::string &dir) const;

  Index VocabSize() const;
  const std::string &Piece(Index id) const;
  // -1 if there is no such piece.
  Index PieceId(const std::string &piece) const;
  // What a piece such as "<0xE4>" stands for; nothing for other pieces.
  std::optional<char> ByteOf(Index id) const;

  Index UnknownId() const;
  // Whether it stands for no text, as blank, <sos/eos> and <|nospeech|> do.
  bool IsControl(Index id) const;
  // Whether it is neither that nor <unk>.
  bool IsText(Index id) const { return !IsControl(id) && id != UnknownId(); }
  // Whether it came with another toolkit's model, and lacks the reserved pieces. Users' text then
  // cannot be expected to have its case and punctuation, and its <unk> is a control token.
  bool IsForeign() const;
  // Whether it writes Turkish or Azeri, as far as the letters of its pieces tell.
  bool IsTurkic() const;

  // Gives no control token but <unk>, which stands for what the model cannot spell.
  // Throws if there is only a list of tokens.
  std::vector<Index> Encode(std::string_view text) const;
  // Words, separated by single spaces. Control tokens are left out. Byte pieces are
  // joined into characters, and the result is always valid UTF-8.
  std::string Decode(const std::vector<Index> &ids) const;

 private:
  struct Model;
  explicit Tokenizer(std::shared_ptr<const Model> model) : model_(std::move(model)) {}
  static Tokenizer FromTokenList(std::string_view text, const std::string &origin);

  std::shared_ptr<const Model> model_;
};

}  // namespace jebena
