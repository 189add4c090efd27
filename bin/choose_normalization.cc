#include "data/settings/choose_normalization.h"

#include "base/output.h"
#include "base/run_tool.h"
#include "data/settings/text_statistics.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Prints the options of normalize-text that suit a training set's lines of "ID words", or nothing if
they are best left as they are. Prose loses its punctuation and capitals.
Usage: choose-normalization [options] <text>
 e.g.: choose-normalization data/train/text >normalization.conf)";

void Run(CommandLine &command_line) {
  NormalizationChoice choice;
  std::string init_lang;
  choice.Register(&command_line);
  command_line.Register("init-lang", &init_lang,
                        "The tokens of a model to fine-tune; the text takes the case they spell");
  const auto [text] = command_line.Parse<1>();

  std::optional<Tokenizer> tokenizer;
  if (!init_lang.empty()) tokenizer = Tokenizer::FromLangDir(init_lang);
  const auto normalizer = ChooseNormalization(ReadTranscripts(text), tokenizer, choice);
  if (!normalizer) return;
  JEBENA_LOG << "The transcripts are put in " << normalizer->letter_case << " case"
             << (normalizer->punctuation == "remove" ? ", without punctuation" : "")
             << ". --text=keep leaves them as they are.";
  Output("-").Write(normalizer->ToConfigText());
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
