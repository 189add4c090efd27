#include "graph/g2p/make_lexicon.h"
#include "base/output.h"
#include "base/run_tool.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Extends a pronunciation dictionary to all the words of a text. A word that it lacks, in any
letter case, gets a pronunciation that is guessed from the dictionary's other words.
Usage: make-lexicon [options] <dictionary> <words> <lexicon-out>
 e.g.: cut -d ' ' -f 2- data/train/text | make-lexicon --remove-stress cmudict.dict - lexicon.txt)";

void Run(CommandLine &command_line) {
  LexiconOptions options;
  options.Register(&command_line);
  const auto [dictionary_name, words_name, lexicon_name] = command_line.Parse<3>();

  Input dictionary(dictionary_name), words(words_name);
  const std::string lexicon = MakeLexicon(&dictionary, &words, options);
  Output output(lexicon_name, FileKind::kWords);
  output.Write(lexicon);
  output.Close();
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
