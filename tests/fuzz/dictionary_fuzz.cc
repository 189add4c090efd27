// Dictionaries that no tokeniser checks, and the guessing of pronunciations from them.
#include "fuzz/harness.h"
#include "graph/g2p/g2p_model.h"
#include "graph/g2p/make_lexicon.h"

namespace jebena {

std::vector<std::string> Seeds() {
  return {";;; Words\nax AE1 K S\nax(2) AA1 K S # rare\n<sil> SIL\ntaxe T AE1 K S\n",
          "caf\xc3\xa9 0.5 0.1 1.0 1.0 k a f e\n"};
}

void Fuzz(const std::string &bytes) {
  Accepts([&] {
    Input dictionary = Input::FromBytes(bytes, "dictionary"),
          text = Input::FromBytes(bytes, "text");
    MakeLexicon(&dictionary, &text, {/*remove_stress=*/true, /*mark_positions=*/true});
  });
  std::vector<DictionaryEntry> entries;
  Input input = Input::FromBytes(bytes, "dictionary");
  ReadDictionary(
      &input, [](const std::string &) { return false; },
      [&](const DictionaryEntry &entry) { entries.push_back(entry); });
  const G2pModel model(entries);
  for (const DictionaryEntry &entry : entries) model.Guess(entry.word + entry.word);
}

}  // namespace jebena
