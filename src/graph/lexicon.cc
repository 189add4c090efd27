#include "graph/lexicon.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/strings.h"
#include "graph/character_tokens.h"
#include "graph/dictionary.h"
#include "text/prose.h"

namespace jebena {
namespace {

// kNoId if there is none, or only the blank.
Id TokenOfUnit(const std::string &unit, const Tokenizer &tokenizer) {
  Index token = tokenizer.PieceId(unit);
  if (token < 0) token = tokenizer.PieceId(std::string(Tokenizer::kWordMark) + unit);
  return token > Tokenizer::kBlank ? static_cast<Id>(token) : kNoId;
}

Lexicon::Pronunciation PronunciationOf(const DictionaryEntry &entry, const Tokenizer &tokenizer) {
  // The aligner rounds to two decimals, so its 0.0 is not impossible.
  constexpr float kLeastProbability = 0.005;
  Lexicon::Pronunciation result;
  if (entry.probability)
    result.cost = 0 - std::log(*entry.probability > 0 ? *entry.probability : kLeastProbability);
  for (const std::string &unit : entry.units) {
    if (const Id token = TokenOfUnit(unit, tokenizer); token != kNoId) {
      result.tokens.push_back(token);
    } else if (Lowercase(unit) == "spn" && tokenizer.UnknownId() > Tokenizer::kBlank) {
      // Spoken noise, which Kaldi's and the aligner's dictionaries give to <unk> and to tags.
      result.tokens.push_back(static_cast<Id>(tokenizer.UnknownId()));
    } else {
      JEBENA_ERROR << "The unit " << Quoted(unit) << " is none of the model's tokens, such as "
                   << Quoted(tokenizer.Piece(tokenizer.VocabSize() - 1))
                   << ". Use the dictionary that the model was trained with.";
    }
  }
  return result;
}

bool AreKnown(const std::vector<Index> &tokens, const Tokenizer &tokenizer) {
  return !tokens.empty() && std::all_of(tokens.begin(), tokens.end(), [&](Index token) {
    return token >= 0 && tokenizer.IsText(token);
  });
}

// A few tags such as [noise] in upper-case text make lower-case words spellable, letter by letter.
bool IsFarShorterInAnotherCase(const std::string &word, Index num_tokens,
                               const Tokenizer &tokenizer) {
  std::string upper = word;
  for (char &c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  for (const std::string &other : {upper, Lowercase(word)}) {
    const std::vector<Index> tokens =
        other == word ? std::vector<Index>() : tokenizer.Encode(other);
    if (AreKnown(tokens, tokenizer) && 3 * Size(tokens) <= 2 * num_tokens) return true;
  }
  return false;
}

}  // namespace

bool ArePieces(const std::vector<std::string> &words) {
  return std::any_of(words.begin(), words.end(), [](const std::string &word) {
    return StartsWith(word, Tokenizer::kWordMark);
  });
}

Lexicon Lexicon::Read(Input *input, const Tokenizer &tokenizer) {
  Lexicon lexicon;
  lexicon.name_ = input->Name();
  const auto is_unit = [&](const std::string &field) {
    return TokenOfUnit(field, tokenizer) != kNoId;
  };
  ReadDictionary(input, is_unit, [&](const DictionaryEntry &entry) {
    Pronunciation pronunciation = PronunciationOf(entry, tokenizer);
    if (Lowercase(entry.word) != kSilenceWord)
      lexicon.Add(entry.word, std::move(pronunciation));
    else if (lexicon.silence_.empty() || lexicon.silence_ == pronunciation.tokens)
      lexicon.silence_ = pronunciation.tokens;
    else
      JEBENA_ERROR << "Silence can have only one pronunciation.";
  });
  if (lexicon.pronunciations_.empty()) JEBENA_ERROR << lexicon.name_ << " lists no words.";
  lexicon.own_words_ = lexicon.words_.Words();
  return lexicon;
}

Lexicon Lexicon::Read(const std::string &kaldi_name, const Tokenizer &tokenizer) {
  Input input(kaldi_name);
  return Read(&input, tokenizer);
}

Lexicon Lexicon::FromTokenizer(const std::vector<std::string> &words, const Tokenizer &tokenizer) {
  Lexicon lexicon;
  lexicon.name_ = "the model's tokeniser";
  const bool are_pieces = ArePieces(words);
  lexicon.spelling_ = are_pieces ? Spelling::kPieces : Spelling::kTokenizer;
  lexicon.is_closed_ = tokenizer.PieceId(std::string(Tokenizer::kWordMark)) < 0;
  const auto is_ascii_byte = [&](Index token) {
    const std::string &piece = tokenizer.Piece(token);
    return piece.size() == 6 && piece >= "<0x00>" && piece <= "<0x7F>";
  };
  for (Index token = 0; token < tokenizer.VocabSize(); ++token)
    if (tokenizer.IsText(token) && !StartsWith(tokenizer.Piece(token), "<0x"))
      lexicon.own_words_.push_back(tokenizer.Piece(token));

  const std::vector<Index> unknown =
      are_pieces ? std::vector<Index>{tokenizer.UnknownId()} : tokenizer.Encode(kUnknownWord);
  lexicon.Add(kUnknownWord, {{unknown.begin(), unknown.end()}});
  for (const std::string &word : words) {
    if (IsMarker(word)) continue;
    for (const std::string &form : are_pieces ? std::vector{word} : WrittenForms(word, tokenizer)) {
      const std::vector<Index> tokens =
          are_pieces ? std::vector<Index>{tokenizer.PieceId(form)} : tokenizer.Encode(form);
      if (!AreKnown(tokens, tokenizer)) continue;
      lexicon.Add(word, {{tokens.begin(), tokens.end()}});
      const bool has_one_case = !are_pieces && !tokenizer.IsForeign();
      if (std::any_of(tokens.begin(), tokens.end(), is_ascii_byte) ||
          (has_one_case && IsFarShorterInAnotherCase(word, Size(tokens), tokenizer)))
        lexicon.foreign_words_.Add(word);
    }
  }
  return lexicon;
}

Lexicon Lexicon::FromCharacters(const std::vector<std::string> &words, const Tokenizer &tokenizer) {
  Lexicon lexicon;
  lexicon.name_ = "the model's tokeniser";
  lexicon.spelling_ = Spelling::kTokenizer;
  lexicon.is_closed_ = false;
  for (Index token = 0; token < tokenizer.VocabSize(); ++token)
    if (tokenizer.IsText(token) && !tokenizer.ByteOf(token))
      lexicon.own_words_.push_back(tokenizer.Piece(token));
  lexicon.Add(kUnknownWord, {{static_cast<Id>(tokenizer.UnknownId())}});
  for (const std::string &word : words) {
    if (IsMarker(word)) continue;
    for (const std::string &form : WrittenForms(word, tokenizer)) {
      if (std::vector<Id> tokens = SpellInCharacters(form, tokenizer); !tokens.empty())
        lexicon.Add(word, {std::move(tokens)});
    }
  }
  return lexicon;
}

void Lexicon::Add(std::string_view word, Pronunciation pronunciation) {
  const Id id = words_.Add(word);
  pronunciations_.resize(words_.size());
  for (Pronunciation &earlier : pronunciations_[id]) {
    if (earlier.tokens != pronunciation.tokens) continue;
    earlier.cost = std::min(earlier.cost, pronunciation.cost);
    return;
  }
  pronunciations_[id].push_back(std::move(pronunciation));
}

const std::vector<Lexicon::Pronunciation> *Lexicon::Find(std::string_view word) const {
  const Id id = words_.Find(word);
  return id == kNoId ? nullptr : &pronunciations_[id];
}

const std::vector<Lexicon::Pronunciation> &Lexicon::FindOrUnknown(std::string_view word) const {
  for (const std::string_view entry : {word, kUnknownWord, std::string_view("<UNK>")})
    if (const auto *found = Find(entry)) return *found;
  JEBENA_ERROR << "The word " << Quoted(word) << " is not in " << name_
               << ". Add it, or an entry for " << kUnknownWord << ".";
}

void Lexicon::CheckCovers(const std::vector<std::string> &words, const std::string &origin) const {
  std::vector<std::string> absent, foreign;
  Index num_words = 0;
  for (const std::string &word : words) {
    if (IsMarker(word) || Lowercase(word) == kSilenceWord) continue;
    ++num_words;
    if (Find(word) == nullptr) absent.push_back(word);
    if (Find(word) == nullptr || foreign_words_.Find(word) != kNoId) foreign.push_back(word);
  }
  const Index num_shared = num_words - Size(foreign);
  if (2 * num_shared < (is_closed_ ? std::min(num_words, Size(own_words_)) : num_words))
    JEBENA_ERROR << "Only " << num_shared << " of the " << num_words << " words of " << origin
                 << " are known to " << name_ << ". It lacks " << ExampleWords(foreign)
                 << ", and has " << ExampleWords(own_words_)
                 << ". Do they differ in letter case or language?"
                 << (spelling_ == Spelling::kTokenizer ? " A model of phones needs --lexicon."
                                                       : "");
  if (spelling_ == Spelling::kPieces) WarnOfUnusedPieces(origin);
  if (!absent.empty())
    JEBENA_WARN << Size(absent) << " of the " << num_words << " words of " << origin
                << " are not known to " << name_ << ", such as " << ExampleWords(absent) << ".";
}

// The pieces of a smaller tokeniser for the same text are all known to a larger one.
void Lexicon::WarnOfUnusedPieces(const std::string &origin) const {
  std::vector<std::string> unused;
  for (const std::string &piece : own_words_)
    if (Find(piece) == nullptr) unused.push_back(piece);
  if (4 * Size(unused) > Size(own_words_))
    JEBENA_WARN << origin << " lacks " << Size(unused) << " of the model's " << Size(own_words_)
                << " pieces, such as " << ExampleWords(unused)
                << ". Was its text encoded with another tokeniser?";
}

}  // namespace jebena
