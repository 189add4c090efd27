#include "base/file_kind.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/decompressor.h"
#include "base/encoding.h"
#include "base/input.h"
#include "base/strings.h"

namespace jebena {
namespace {

using namespace std::string_view_literals;
using Fields = std::vector<std::string>;

bool BeginsWithAny(std::string_view head, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return StartsWith(head, start); });
}

bool BeginsAudio(std::string_view head) {
  return BeginsWithAny(head, {"RIFF", "RF64", "fLaC", "OggS", "ID3", "NIST_1A", "FORM", ".snd",
                              "caff", "\x1a\x45\xdf\xa3", "\xff\xfb", "\xff\xf3"}) ||
         (head.size() > 8 && head.substr(4, 4) == "ftyp");
}

// Of a binary object of Kaldi's, or of a recording in an archive.
std::optional<FileKind> KindOfObject(std::string_view bytes) {
  if (BeginsWithAny(bytes, {"\0B\4"sv, "\0B\10"sv})) return FileKind::kNumbers;
  if (StartsWith(bytes, "\0B"sv) &&
      BeginsWithAny(bytes.substr(2), {"FM ", "DM ", "CM", "FV ", "DV "}))
    return FileKind::kMatrices;
  return BeginsAudio(bytes) ? std::optional(FileKind::kAudio) : std::nullopt;
}

FileKind KindOfBinary(std::string_view head) {
  if (head.size() > 9 && head.substr(4, 6) == "\0\0\0\0{\""sv) {
    const bool is_model = head.find(R"("format":"jebena-model")") != std::string_view::npos;
    return is_model ? FileKind::kModel : FileKind::kOtherTensors;
  }
  if (StartsWith(head, "\xd6\xfd\xb2\x7e")) return FileKind::kFst;
  if (IsCompressed(head) || BeginsWithAny(head, {"PK", "%PDF", "\177ELF", "\xd0\xcf\x11\xe0"}))
    return FileKind::kContainer;
  if (const std::optional<FileKind> kind = KindOfObject(head)) return *kind;
  return KindOfObject(head.substr(head.find(' ') + 1)).value_or(FileKind::kOtherBinary);
}

bool IsNumber(const std::string &field) { return ParseNumber<double>(field).has_value(); }

bool IsCtmLine(const Fields &fields) {
  return (fields.size() == 5 || fields.size() == 6) && IsNumber(fields[2]) && IsNumber(fields[3]) &&
         fields[2].find('.') != std::string::npos;
}

bool IsNumbersLine(const Fields &fields) {
  return fields.size() == 1 ? IsNumber(fields[0])
                            : std::all_of(fields.begin() + 1, fields.end(), IsNumber);
}

bool IsScriptLine(const Fields &fields) {
  return fields.size() > 1 && !EndsWith(fields.back(), "|") &&
         InputName::Parse("." + fields.back()).offset >= 0 &&
         !IsNumber(Split(fields.back(), ':')[0]);
}

bool IsAudioListLine(const Fields &fields) {
  return fields.size() > 1 && (EndsWith(fields.back(), "|") || HasAudioExtension(fields.back()));
}

// "ID ref hyp ; ref hyp ; ...", whatever the separator. One pair alone could as well be two words.
bool IsAlignmentLine(const Fields &fields) {
  for (std::size_t i = 3; i < fields.size(); i += 3)
    if (fields[i] != fields[3] || (fields[3] != ";" && fields.size() < 12)) return false;
  return fields.size() == 1 || fields.size() % 3 == 0;
}

bool IsSymbolTable(const std::vector<Fields> &lines) {
  for (Index i = 0; i < Size(lines); ++i)
    if (lines[i].size() != 2 || ParseNumber<Index>(lines[i][1]) != i) return false;
  return Size(lines) > 2 && StartsWith(lines[0][0], "<");
}

// Names of columns with no spaces between them, as in "audio,text".
bool IsManifestHeader(std::string_view line) {
  const auto is_separator = [](char c) { return c == ',' || c == ';' || c == '\t' || c == '|'; };
  const std::string lower = Lowercase(line);
  const auto has = [&](const char *name) { return lower.find(name) != std::string::npos; };
  return line.find(' ') == std::string_view::npos &&
         std::any_of(line.begin(), line.end(), is_separator) &&
         (has("text") || has("sentence") || has("transcri") || has("wrd"));
}

// The kinds of text that a header or the first line gives away.
std::optional<FileKind> KindByFirstLines(std::string_view text, const std::vector<Fields> &lines) {
  const Fields &first = lines[0];
  if (StartsWith(text, "WEBVTT")) return FileKind::kVtt;
  if (BeginsWithAny(text, {"{", "[{", "[\n{", "[\n  {"})) return FileKind::kJson;
  if (BeginsWithAny(Lowercase(first[0]), {"<!doctype", "<html", "<?xml"})) return FileKind::kHtml;
  if (BeginsWithAny(text, {"#", "--"})) return FileKind::kProgram;
  if (StartsWith(text, "utterance\tsystem\t")) return FileKind::kErrorTable;
  const auto bracket = std::find(first.begin(), first.end(), "[");
  if (bracket != first.end() && bracket - first.begin() < 2 &&
      (bracket + 1 == first.end() || bracket[1] == "]" || IsNumber(bracket[1])))
    return FileKind::kMatrices;
  if (StartsWith(text, "File type = ") || IsManifestHeader(text.substr(0, text.find('\n'))))
    return FileKind::kCorpusFile;
  if (lines.size() > 1 && lines[1].size() > 2 && lines[1][1] == "-->") return FileKind::kSrt;
  if (text.find("\\data\\") != std::string_view::npos) return FileKind::kArpa;
  return std::nullopt;
}

FileKind KindOfText(std::string_view text, bool is_cut) {
  std::vector<Fields> lines;
  for (const std::string &line : Split(text, '\n'))
    if (Fields fields = SplitWords(line); !fields.empty()) lines.push_back(std::move(fields));
  if (is_cut && lines.size() > 1) lines.pop_back();
  if (lines.empty()) return FileKind::kWords;
  if (const std::optional<FileKind> kind = KindByFirstLines(Trim(text), lines)) return *kind;
  if (is_cut && lines.size() == 1 && lines[0].size() > 6)
    lines[0].resize((lines[0].size() - 1) / 3 * 3);  // Whole pairs, if these are alignments.
  const auto all = [&](bool (*test)(const Fields &)) {
    return std::all_of(lines.begin(), lines.end(), test);
  };
  if (all(IsCtmLine)) return FileKind::kCtm;
  if (all(IsScriptLine)) return FileKind::kScript;
  if (all(IsAudioListLine)) return FileKind::kAudioList;
  if (IsSymbolTable(lines)) return FileKind::kSymbols;
  if (all(IsNumbersLine)) return FileKind::kNumbers;
  if (all(IsAlignmentLine) && !all([](const Fields &fields) { return fields.size() <= 3; }))
    return FileKind::kAlignments;
  return FileKind::kWords;
}

}  // namespace

FileKind KindOfFile(std::string_view head) {
  const bool is_cut = Size(head) >= kFileKindHeadSize;
  const auto is_control = [](unsigned char byte) { return byte < ' ' && !IsSpace(byte); };
  const std::string_view text = head.substr(ByteOrderMark::At(head).size);
  if (std::any_of(text.begin(), text.end(), is_control)) return KindOfBinary(head);
  return StartsWith(head, "%PDF") ? FileKind::kContainer : KindOfText(text, is_cut);
}

const std::vector<std::string> &AudioExtensions() {
  static const std::vector<std::string> extensions = SplitWords(
      ".wav .wave .flac .ogg .oga .opus .mp3 .mp2 .sph .aif .aiff .aifc .au .caf .w64 .rf64 .m4a "
      ".m4b .aac .ac3 .wma .amr .mp4 .m4v .3gp .3g2 .mka .mkv .webm .mov .avi .wmv .flv .ogv .mpg "
      ".mpeg .ts .mts .m2ts "
      // With no header: audio/raw_format.cc knows their encodings.
      ".ul .ulaw .ulw .mu .mulaw .pcmu .al .alaw .alw .pcma .gsm .vox .sln .slin .sln12 .sln16 "
      ".sln24 .sln32 .sln44 .sln48 .sln96 .sln192 .g722 .g723 .g729");
  return extensions;
}

bool HasAudioExtension(std::string_view path) {
  const std::string extension = Lowercase(path.substr(std::min(path.rfind('.'), path.size())));
  return std::count(AudioExtensions().begin(), AudioExtensions().end(), extension) > 0;
}

bool IsText(FileKind kind) { return kind >= FileKind::kNumbers && kind <= FileKind::kArpa; }

const char *Describe(FileKind kind) {
  // In the order of FileKind.
  constexpr std::array kDescriptions{"a file",
                                     "a model",
                                     "a checkpoint or other tensors",
                                     "audio",
                                     "matrices",
                                     "a table of numbers",
                                     "a symbol table",
                                     "a script of archives",
                                     "a list of recordings",
                                     "text",
                                     "aligned text",
                                     "a table of errors",
                                     "CTM",
                                     "SRT subtitles",
                                     "WebVTT subtitles",
                                     "JSON",
                                     "a web page",
                                     "an ARPA language model",
                                     "an FST",
                                     "a manifest or a TextGrid",
                                     "options or a program",
                                     "packed data or a document",
                                     "binary data"};
  static_assert(kDescriptions.size() == static_cast<int>(FileKind::kOtherBinary) + 1);
  return kDescriptions.at(static_cast<int>(kind));
}

}  // namespace jebena
