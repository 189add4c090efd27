#pragma once

#include <string>
#include <string_view>

#include "base/index.h"
#include "base/input.h"
#include "base/mapped_file.h"
#include "base/output.h"

namespace jebena {

// These take plain paths. Input and Output take Kaldi's names.

std::string ReadFile(const std::string &path);
// The file appears whole or not at all.
void WriteFile(const std::string &path, std::string_view bytes);
// Makes the parents too. The directory may exist already.
void MakeDirectories(const std::string &path);
// True for anything that exists, directories included.
bool FileExists(const std::string &path);
bool IsDirectory(const std::string &path);
// Whether both paths lead to the same file, which exists.
bool AreOneFile(const std::string &a, const std::string &b);
bool IsFifo(const std::string &path);
// The path of a file in the folder that this shared library was loaded from.
std::string BesideLibrary(const std::string &name);

}  // namespace jebena
