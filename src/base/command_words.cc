#include "base/command_words.h"

#include <glob.h>

#include <cstdlib>
#include <filesystem>
#include <utility>

#include "base/files.h"
#include "base/strings.h"

namespace jebena {
namespace {

// Takes one word off the front of `text`.
std::string TakeShellWord(std::string_view *text) {
  std::string word;
  for (char quote = 0; !text->empty(); text->remove_prefix(1)) {
    const char c = text->front();
    if (quote == 0 && (IsSpace(c) || std::string_view("|;&()<>").find(c) != std::string::npos))
      break;
    if (c == '\\' && quote != '\'' && text->size() > 1) {
      text->remove_prefix(1);
      word += text->front();
    } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      word += c;
    }
  }
  return word;
}

// Replaces $NAME and ${NAME} from the environment, which a command would inherit.
std::string WithVariables(std::string_view word) {
  constexpr std::string_view kNameLetters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  std::string text;
  for (std::size_t sign = 0; (sign = word.find('$')) != std::string_view::npos;) {
    text += word.substr(0, sign);
    const std::size_t num_braces = StartsWith(word.substr(sign), "${") ? 1 : 0;
    word.remove_prefix(sign + 1 + num_braces);
    const std::string name(word.substr(0, word.find_first_not_of(kNameLetters)));
    word.remove_prefix(std::min(name.size() + num_braces, word.size()));
    if (const char *value = std::getenv(name.c_str())) text += value;
  }
  return text.append(word);
}

}  // namespace

CommandWords CommandWords::Parse(std::string_view command) {
  CommandWords words;
  bool awaits_program = true;
  char redirection = 0;
  while (!command.empty()) {
    const char first = command.front();
    const std::size_t size = command.size();
    std::string word = TakeShellWord(&command);
    if (command.size() == size) {
      command.remove_prefix(1);
      if (first == '<' || first == '>') redirection = first;
      // The & of 2>&1 ends no command.
      if (redirection == 0 && !IsSpace(first)) awaits_program = first != ')';
    } else if (const char sign = std::exchange(redirection, 0); sign != '>') {
      const bool is_program = awaits_program && sign == 0 && word.find('=') == std::string::npos;
      (is_program ? words.programs : words.arguments).push_back(std::move(word));
      awaits_program &= !is_program;
    }
  }
  return words;
}

std::string PathInArgument(const std::string &argument) {
  if (FileExists(argument)) return argument;
  const std::size_t equals = argument.find('=');
  std::string path = equals < argument.find('/') ? argument.substr(equals + 1) : argument;
  if (StartsWith(path, "ark") || StartsWith(path, "scp") || StartsWith(path, "file:")) {
    if (const std::size_t end = path.find(':'); end < path.find_first_of("./"))
      path.erase(0, end + 1);
  }
  const std::size_t colon = path.rfind(':');
  if (colon != std::string::npos && ParseNumber<Index>(path.substr(colon + 1))) path.resize(colon);
  return path;
}

std::vector<std::string> ExpandPath(const std::string &path) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored)) return {path};
  if (path.find_first_of("$~*?[") == std::string::npos) return {};
  glob_t matches{};
  glob(WithVariables(path).c_str(), GLOB_TILDE | GLOB_NOCHECK, nullptr, &matches);
  std::vector<std::string> files;
  for (std::size_t i = 0; i < matches.gl_pathc; ++i)
    if (std::filesystem::is_regular_file(matches.gl_pathv[i], ignored))
      files.emplace_back(matches.gl_pathv[i]);
  globfree(&matches);
  return files;
}

}  // namespace jebena
