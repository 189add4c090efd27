#include <algorithm>
#include <utility>

#include "base/line_reader.h"
#include "base/output.h"
#include "base/run_tool.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr char kUsage[] =
    R"(Prints text files as every tool reads them: unpacked, in UTF-8 with no byte-order mark, and with a
line feed after each line. It is for scripts, so that they need no decoder of their own.
Usage: cat-text [options] <file>...
 e.g.: cat-text --encoding=gbk --plain-spaces transcripts.txt | awk '{ print NF - 1 }')";

std::string WithPlainSpaces(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view character = text.substr(0, std::max(Utf8Length(text), 1));
    result += character.size() > 1 && Trim(character).empty() ? " " : character;
    text.remove_prefix(character.size());
  }
  return result;
}

void Run(CommandLine &command_line) {
  bool trims = false, has_plain_spaces = false, marks_files = false;
  command_line.Register("trim", &trims,
                        "Drop blank lines, and the space at the ends of the others");
  command_line.Register("plain-spaces", &has_plain_spaces, "Turn Unicode's spaces into ASCII's");
  command_line.Register("mark-files", &marks_files,
                        "Begin each file with a line of the byte 1 and its name");
  const std::vector<std::string> paths = command_line.ParseAtLeast(1);

  Output output("-");
  for (const std::string &path : paths) {
    // A corpus's file names are never commands.
    Input input = path == "-" ? Input(path) : Input::FromPath(path);
    LineReader reader(&input);
    std::string text = marks_files ? "\1" + path + "\n" : "";
    for (std::string line; trims ? reader.Next(&line) : reader.NextUntrimmed(&line);) {
      text += (has_plain_spaces ? WithPlainSpaces(line) : line) + "\n";
      if (Size(text) >= 1 << 16) output.Write(std::exchange(text, ""));
    }
    output.Write(text);
  }
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, jebena::kUsage, jebena::Run);
}
