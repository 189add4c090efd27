#include "data/import/prose_file.h"

#include "data/import/formats.h"

namespace jebena {

std::string ReadProseFile(const std::string &path) {
  SourceFile file(path);
  if (HasCues(&file)) return TextOfCues(&file);
  std::string text;
  for (std::string line; file.NextUntrimmed(&line);) text += line + "\n";
  return text;
}

}  // namespace jebena
