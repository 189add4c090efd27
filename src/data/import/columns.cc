#include "data/import/columns.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "text/scripts.h"

namespace jebena {
namespace {

// By Field: its name, then the other headers that are taken for it, as Simplified() gives them.
constexpr std::array<const char *, 9> kUsualHeaders = {
    "audio path file filename filepath audiofile audiopath audiofilepath audiofilename wav wavfile "
    "wavpath wavfilename",
    "text sentence transcript transcription words wrd txt normalizedtext",
    "id uttid utteranceid segmentid key",
    "speaker speakerid spk spkid clientid",
    "start starttime begin begintime offset",
    "end endtime stop stoptime",
    "duration",
    "channel",
    "textfile textfilepath textfilename textpath txtpath transcriptfile transcriptfilepath "
    "transcriptpath"};

// Those of them that yield to any other for their field.
bool IsSecondChoice(const std::string &simple) {
  return simple == "txt" || simple == "normalizedtext" || simple == "key";
}

std::string NameOf(Field field) { return SplitWords(kUsualHeaders.at(static_cast<int>(field)))[0]; }

bool IsTime(Field field) { return field >= Field::kStart && field <= Field::kDuration; }

// "Start_Time (s)" gives "starttimes".
std::string Simplified(std::string_view header) {
  std::string simple;
  for (const char c : Lowercase(Join(SplitWords(header), ""))) {
    if ((c & 0x80) != 0 || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) simple += c;
  }
  return simple;
}

std::optional<Field> UsualField(const std::string &simple) {
  static const std::map<std::string, Field> fields = [] {
    std::map<std::string, Field> by_header;
    for (Index i = 0; i < Size(kUsualHeaders); ++i) {
      const auto field = static_cast<Field>(i);
      for (const std::string &header : SplitWords(kUsualHeaders[i])) {
        by_header[header] = field;
        if (!IsTime(field)) continue;
        for (const char *unit :
             {"s", "sec", "secs", "seconds", "ms", "msec", "milliseconds", "hhmmss"})
          by_header[header + unit] = field;
        if (field != Field::kDuration)
          by_header[header + "sample"] = by_header[header + "samples"] = field;
      }
    }
    return by_header;
  }();
  const auto found = fields.find(simple);
  return found == fields.end() ? std::nullopt : std::optional(found->second);
}

bool IsInMilliseconds(const std::string &simple) {
  return EndsWith(simple, "ms") || EndsWith(simple, "msec") || EndsWith(simple, "milliseconds");
}

int ParseChannel(const std::string &text) {
  const std::string name = Lowercase(text);
  if (name.size() == 1 && name[0] >= 'a' && name[0] <= 'h') return name[0] - 'a';
  if (name == "l" || name == "left") return 0;
  if (name == "r" || name == "right") return 1;
  const double number = ParseNumber<double>(text).value_or(-1);  // Some programs write 1.0.
  if (!(number >= 0 && number < 1e6 && number == std::floor(number)))
    JEBENA_ERROR << "The channel must be a number from 0, A to H, left or right, but is "
                 << Quoted(text) << ".";
  return static_cast<int>(number);
}

std::string ListOf(const std::vector<std::string> &headers) {
  std::vector<std::string> quoted(headers.size());
  std::transform(headers.begin(), headers.end(), quoted.begin(), Quoted);
  return Join(quoted, ", ");
}

}  // namespace

ColumnNames::ColumnNames(const std::string &option) {
  for (const std::string &pair : Split(option, ',')) {
    const std::size_t equals = pair.find('=');
    const std::optional<Field> field = UsualField(Simplified(pair.substr(0, equals)));
    if (equals == std::string::npos || !field)
      JEBENA_ERROR
          << "--columns takes FIELD=HEADER pairs, such as audio=Clip,text=Words, but has "
          << Quoted(pair)
          << ". The fields are audio, text, id, speaker, start, end, duration, channel and "
          << "text-file.";
    given_[*field] = pair.substr(equals + 1);
  }
}

std::optional<Field> ColumnNames::FieldOf(std::string_view header) const {
  const std::string simple = Simplified(header);
  for (const auto &[field, name] : given_) {
    if (!simple.empty() && Simplified(name) == simple) return field;
  }
  const std::optional<Field> field = UsualField(simple);
  if (field == Field::kTextFile && given_.count(Field::kText) > 0) return std::nullopt;
  if (field == Field::kText && given_.count(Field::kTextFile) > 0) return std::nullopt;
  return field && given_.count(*field) == 0 ? field : std::nullopt;
}

Columns::Columns(std::vector<std::string> headers, const ColumnNames &names)
    : headers_(std::move(headers)) {
  for (Index i = 0; i < Size(headers_); ++i) {
    const std::optional<Field> field = names.FieldOf(headers_[i]);
    if (!field || columns_.emplace(*field, i).second || IsSecondChoice(Simplified(headers_[i])))
      continue;
    if (!IsSecondChoice(HeaderOf(*field)))
      JEBENA_ERROR << "Both " << Quoted(headers_[Of(*field)]) << " and " << Quoted(headers_[i])
                   << " could be the " << NameOf(*field)
                   << ". Choose with --columns=" << NameOf(*field) << "=HEADER.";
    columns_[*field] = i;
  }
  std::vector<Field> needed = {Field::kAudio};
  for (const auto &[field, name] : names.Given()) {
    if (!name.empty()) needed.push_back(field);
  }
  for (const Field field : needed) {
    if (Of(field) < 0)
      JEBENA_ERROR << "None of " << ListOf(headers_) << " is the " << NameOf(field)
                   << ". Name it with --columns=" << NameOf(field) << "=HEADER.";
  }
}

Index Columns::Of(Field field) const {
  const auto found = columns_.find(field);
  return found == columns_.end() ? -1 : found->second;
}

std::string Columns::Describe() const {
  std::vector<std::string> taken, ignored = headers_;
  for (const auto &[field, column] : columns_) {
    taken.push_back(NameOf(field) + " from " + Quoted(headers_[column]));
    ignored[column].clear();
  }
  ignored.erase(std::remove(ignored.begin(), ignored.end(), ""), ignored.end());
  return "Taking " + Join(taken, ", ") + (ignored.empty() ? "" : "; ignoring " + ListOf(ignored)) +
         ".";
}

std::string Columns::Cell(const std::vector<std::string> &cells, Field field) const {
  return Of(field) >= 0 && Of(field) < Size(cells) ? std::string(Trim(cells[Of(field)])) : "";
}

std::string Columns::HeaderOf(Field field) const {
  return Of(field) < 0 ? "" : Simplified(headers_[Of(field)]);
}

ManifestEntry Columns::ToEntry(const std::vector<std::string> &cells,
                               bool has_decimal_commas) const {
  if (const Index last = std::max(Of(Field::kAudio), Of(Field::kText)); last >= Size(cells))
    JEBENA_ERROR << "The row ends before its column " << Quoted(headers_[last]) << ".";
  ManifestEntry entry;
  entry.audio = Cell(cells, Field::kAudio);
  if (entry.audio.empty()) JEBENA_ERROR << "No audio file is given.";
  entry.id = Cell(cells, Field::kId);
  entry.speaker = Cell(cells, Field::kSpeaker);
  SetText(cells, &entry);
  SetSegment(cells, has_decimal_commas, &entry);
  return entry;
}

void Columns::SetText(const std::vector<std::string> &cells, ManifestEntry *entry) const {
  const std::string text = Cell(cells, Field::kText);
  if (Of(Field::kText) >= 0) entry->text = text;
  if (text.empty()) entry->text_file = Cell(cells, Field::kTextFile);
  // Beside a column "wav", one called "txt" may as well hold paths.
  if (EndsWith(text, ".txt") && HeaderOf(Field::kText) == "txt") entry->text_file = text;
}

void Columns::SetSegment(const std::vector<std::string> &cells, bool has_decimal_commas,
                         ManifestEntry *entry) const {
  const auto time = [&](Field field) -> std::optional<double> {
    const std::string cell = Cell(cells, field);
    if (cell.empty() || (field == Field::kEnd && ParseNumber<double>(cell) == -1))
      return std::nullopt;
    return ParseTime(cell, has_decimal_commas) / (IsInMilliseconds(HeaderOf(field)) ? 1000 : 1);
  };
  std::optional<double> start = time(Field::kStart), end = time(Field::kEnd);
  try {
    entry->duration = time(Field::kDuration).value_or(0);
  } catch (const Error &) {
    // A whole file needs none, and a first segment is refused for lack of an end.
    if (start && !end) throw;
  }
  // So SpeechBrain writes a whole recording.
  if (start == 0 && end == 0 && HeaderOf(Field::kEnd) == "stop") start = end = std::nullopt;
  if (start || end) entry->unit = UnitOf({start.value_or(0), end.value_or(-1)}, entry->duration);
  if (start && !end && entry->unit == ManifestEntry::Unit::kSeconds && time(Field::kDuration))
    end = *start + entry->duration;
  entry->duration_cuts = HeaderOf(Field::kAudio) == Simplified("audio_filepath");
  entry->lacks_end = !end && Cell(cells, Field::kEnd).empty();
  const std::string channel_name = Cell(cells, Field::kChannel);
  entry->has_channel_number = ParseNumber<double>(channel_name).has_value();
  const int channel = channel_name.empty() ? -1 : ParseChannel(channel_name);
  if (start || end || channel >= 0)
    entry->segment = CheckedSegment(start.value_or(0), end.value_or(-1), channel);
}

ManifestEntry::Unit Columns::UnitOf(const Segment &times, double duration) const {
  const std::string start = HeaderOf(Field::kStart), end = HeaderOf(Field::kEnd);
  if ((start + end).find("sample") != std::string::npos) return ManifestEntry::Unit::kSamples;
  // SpeechBrain's headers are wav, start and stop. Few utterances last as many seconds as this.
  constexpr double kLeastSamples = 400;
  const double length = times.end - times.start;
  const bool is_many = length >= kLeastSamples && length == std::floor(length);
  const bool may_be_samples = duration > 0
                                  ? times.end > 0 && std::abs(length - duration) > 1 &&
                                        (end == "stop" || (end == "end" && is_many))
                                  : is_many && end == "stop" && HeaderOf(Field::kAudio) == "wav";
  return may_be_samples ? ManifestEntry::Unit::kUnknown : ManifestEntry::Unit::kSeconds;
}

bool IsPhrase(std::string_view text) {
  if (text.find_first_of("/\\") != std::string_view::npos) return false;  // A path.
  const auto is_word = [](const std::string &word) {
    return (word[0] & 0x80) != 0 || (Lowercase(word)[0] >= 'a' && Lowercase(word)[0] <= 'z');
  };
  const std::vector<std::string> words = SplitWords(text);
  return Size(SplitUnspaced(text)) > 1 ||
         std::adjacent_find(words.begin(), words.end(), [&](const auto &a, const auto &b) {
           return is_word(a) && is_word(b);
         }) != words.end();
}

double ParseTime(std::string_view text, bool has_decimal_commas) {
  std::vector<std::string> parts = Split(text, ':');
  bool is_valid = !parts.empty() && Size(parts) <= 3;
  double seconds = 0;
  for (Index i = 0; is_valid && i < Size(parts); ++i) {
    std::string &part = parts[i];
    if (const std::size_t comma = part.find(','); comma != std::string::npos) {
      if (Size(parts) == 1 && !has_decimal_commas && comma + 4 == part.size() && comma <= 3 &&
          part[0] != '0')
        JEBENA_ERROR << "The comma in the time " << Quoted(text)
                     << " may mark thousands or decimals. Write it with a point, or with neither.";
      part[comma] = '.';
    }
    const double value = ParseNumber<double>(part).value_or(-1);
    is_valid = !std::signbit(value) && value < (i == 0 ? Segment::kMaxSeconds : 60) &&
               (i + 1 == Size(parts) || value == std::floor(value));
    seconds = 60 * seconds + value;
  }
  if (!is_valid)
    JEBENA_ERROR
        << "Expected a time in seconds or as hh:mm:ss, such as 75.5 or 00:01:15.5, but found "
        << Quoted(text) << ".";
  return seconds;
}

}  // namespace jebena
