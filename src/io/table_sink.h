#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/output.h"
#include "io/specifier.h"

namespace jebena {

// The part of TableWriter that is the same for every type: it takes objects already encoded.
class TableSink {
 public:
  TableSink(const std::string &wspecifier, FileKind kind);

  bool IsBinary() const { return specifier_.is_binary; }
  void Write(const std::string &key, const std::string &object);
  void Finish();
  void Close();

 private:
  void WriteToDestination(const std::string &key, const std::string &object) const;

  WriteSpecifier specifier_;
  FileKind kind_;
  std::optional<Output> archive_, script_;
  std::map<std::string, std::string> destinations_;
};

}  // namespace jebena
