#include "audio/raw_format.h"

#include <sndfile.h>

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "audio/wave.h"
#include "base/error.h"
#include "base/option_range.h"
#include "base/option_set.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr RawEncoding kS16le{"s16le", 2, SF_FORMAT_PCM_16 | SF_ENDIAN_LITTLE, nullptr},
    kS16be{"s16be", 2, SF_FORMAT_PCM_16 | SF_ENDIAN_BIG, nullptr},
    kF32le{"f32le", 4, SF_FORMAT_FLOAT | SF_ENDIAN_LITTLE, nullptr},
    kU8{"u8", 1, SF_FORMAT_PCM_U8, nullptr}, kRawMuLaw{"mulaw", 1, SF_FORMAT_ULAW, nullptr},
    kRawALaw{"alaw", 1, SF_FORMAT_ALAW, nullptr}, kGsm{"gsm", 0, SF_FORMAT_GSM610, nullptr},
    kVox{"vox", 0, SF_FORMAT_VOX_ADPCM, nullptr}, kG722{"g722", 0, 0, "g722"},
    kG723{"g723", 0, 0, "g723_1"}, kG729{"g729", 0, 0, "g729"};

// Those of Asterisk, FreeSWITCH and SoX.
constexpr std::pair<std::string_view, RawFormat> kTelephoneFormats[] = {
    {".ul", {&kRawMuLaw, 8000}},    {".ulaw", {&kRawMuLaw, 8000}},  {".ulw", {&kRawMuLaw, 8000}},
    {".mu", {&kRawMuLaw, 8000}},    {".mulaw", {&kRawMuLaw, 8000}}, {".pcmu", {&kRawMuLaw, 8000}},
    {".al", {&kRawALaw, 8000}},     {".alaw", {&kRawALaw, 8000}},   {".alw", {&kRawALaw, 8000}},
    {".pcma", {&kRawALaw, 8000}},   {".gsm", {&kGsm, 8000}},        {".vox", {&kVox, 8000}},
    {".sln", {&kS16le, 8000}},      {".slin", {&kS16le, 8000}},     {".sln12", {&kS16le, 12000}},
    {".sln16", {&kS16le, 16000}},   {".sln24", {&kS16le, 24000}},   {".sln32", {&kS16le, 32000}},
    {".sln44", {&kS16le, 44100}},   {".sln48", {&kS16le, 48000}},   {".sln96", {&kS16le, 96000}},
    {".sln192", {&kS16le, 192000}}, {".g722", {&kG722, 16000}},     {".g723", {&kG723, 8000}},
    {".g729", {&kG729, 8000}}};

std::string ExtensionOf(std::string_view path) {
  return Lowercase(std::filesystem::path(path).extension().native());
}

const RawEncoding &EncodingNamed(const std::string &given) {
  std::string name = Lowercase(given);
  name.erase(std::remove_if(name.begin(), name.end(), [](char c) { return c == '-' || c == '_'; }),
             name.end());
  if (name == "ulaw") return kRawMuLaw;
  for (const RawEncoding *encoding : {&kS16le, &kS16be, &kF32le, &kU8, &kRawMuLaw, &kRawALaw}) {
    if (encoding->name == name) return *encoding;
  }
  JEBENA_ERROR << "--raw-encoding must be s16le, s16be, f32le, u8, mulaw or alaw, but is "
               << Quoted(given) << ".";
}

}  // namespace

std::optional<RawFormat> RawFormat::OfPath(std::string_view path) {
  const std::string extension = ExtensionOf(path);
  for (const auto &[known, format] : kTelephoneFormats) {
    if (known == extension) return format;
  }
  return std::nullopt;
}

void RawOptions::Register(OptionSet *options) {
  options->Register("raw-sample-rate", &sample_rate,
                    "Above 0: the audio is samples at this rate, with no header");
  options->Register("raw-encoding", &encoding,
                    "Of those samples: s16le, s16be, f32le, u8, mulaw or alaw; by default what the "
                    "file's extension says, and else s16le");
  options->Register("raw-channels", &num_channels, "How many channels those samples interleave");
}

void RawOptions::Check() const {
  constexpr int kMaxChannels = 1024;  // libsndfile's.
  CheckOptionRange("raw-channels", num_channels, 1, kMaxChannels);
  if (!encoding.empty()) EncodingNamed(encoding);
  if (sample_rate != 0)
    CheckOptionRange("raw-sample-rate", sample_rate, kMinSampleRate, kMaxSampleRate);
  else if (!encoding.empty() || num_channels != 1)
    JEBENA_ERROR << "--raw-encoding and --raw-channels need --raw-sample-rate, which is 8000 for "
                 << "most telephones.";
}

std::optional<RawFormat> RawOptions::FormatFor(std::string_view path) const {
  if (sample_rate == 0) return std::nullopt;
  RawFormat format = RawFormat::OfPath(path).value_or(RawFormat{&kS16le, sample_rate});
  if (!encoding.empty()) format.encoding = &EncodingNamed(encoding);
  format.sample_rate = sample_rate;
  format.num_channels = num_channels;
  return format;
}

bool IsRawFileName(std::string_view path) {
  const std::string extension = ExtensionOf(path);
  return extension == ".raw" || extension == ".pcm";
}

std::string_view KindOfHeader(std::string_view bytes) {
  constexpr std::pair<std::string_view, std::string_view> kMarks[] = {
      {"RIFF", "WAV"},  {"RIFX", "WAV"},       {"RF64", "WAV"},  {"FORM", "AIFF"},
      {"fLaC", "FLAC"}, {"OggS", "Ogg"},       {".snd", "AU"},   {"caff", "CAF"},
      {"ID3\3", "MP3"}, {"NIST_1A", "SPHERE"}, {"ID3\4", "MP3"}, {"#!AMR", "AMR"}};
  for (const auto &[mark, kind] : kMarks) {
    if (StartsWith(bytes, mark)) return kind;
  }
  return Size(bytes) >= 8 && bytes.substr(4, 4) == "ftyp" ? "MP4" : "";
}

}  // namespace jebena
