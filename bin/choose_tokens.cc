#include "data/settings/choose_tokens.h"

#include "base/option_range.h"
#include "base/run_tool.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Chooses the type and number of tokens that suit lines of "ID words", and learns them as bpe-train
does: whole words for a small, closed vocabulary, characters for a large alphabet, or else BPE.
Usage: choose-tokens [options] <text> <lang-dir>
 e.g.: choose-tokens data/train/text data/lang)";

void Run(CommandLine &command_line) {
  TokenChoice choice;
  std::string init_lang;
  choice.Register(&command_line);
  command_line.Register("init-lang", &init_lang,
                        "The tokens of a model to fine-tune; they are kept if they spell the text");
  const auto [text, lang_dir] = command_line.Parse<2>();
  CheckOptionRange("vocab-size", static_cast<double>(choice.vocab_size), 0, 1e6);

  const std::vector<std::string> transcripts = ReadTranscripts(text);
  if (!init_lang.empty() && choice.IsOpen()) {
    const Tokenizer initial = Tokenizer::FromLangDir(init_lang);
    if (SpellsText(initial, transcripts)) {
      JEBENA_LOG << "Keeping the model's tokens, which spell the text.";
      return initial.WriteLangDir(lang_dir);
    }
    JEBENA_LOG << "The model's tokens cannot spell the text, so it gets new ones.";
  }
  const TokenizerOptions options = ChooseTokens(TextStatistics::Of(transcripts), choice);
  const Tokenizer tokenizer = TrainTokenizer(transcripts, options, text);
  tokenizer.WriteLangDir(lang_dir);
  JEBENA_LOG << "Learnt the tokens with --token-type " << TokenTypeName(options.type)
             << " and --vocab-size " << tokenizer.VocabSize() << ".";
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
