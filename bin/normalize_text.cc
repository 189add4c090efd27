#include "base/file_kind.h"
#include "base/run_tool.h"
#include "data/audio_listing.h"
#include "io/text_lines.h"
#include "text/text_normalizer.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Changes the case and punctuation of "ID words" lines: by default to lower case with none,
as compute-wer --normalize does. Numerals and abbreviations stay as they are written.
Usage: normalize-text [options] <text> <normalized-text>
 e.g.: normalize-text test.hyp plain.hyp
       normalize-text --case=upper --language=tr data/test/text -)";

void Run(CommandLine &command_line) {
  TextNormalizer normalizer = TextNormalizer::ForScoring();
  normalizer.Register(&command_line);
  const auto [input, output] = command_line.Parse<2>();
  normalizer.Check();

  // asr-transcribe begins a line with PATH, or with PATH-N for a channel.
  FilterTextLines(input, output, normalizer, [](std::string_view key) {
    return HasAudioExtension(key) || HasAudioExtension(key.substr(0, key.rfind('-')));
  });
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
