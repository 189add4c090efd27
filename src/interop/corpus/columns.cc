#include "interop/corpus/columns.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

// By Field: its name, then the other headers that are taken for it, as Simplified() gives them.
constexpr std::array<const char *, 8> kUsualHeaders = {
    "audio path file filename filepath audiofile audiopath audiofilepath audiofilename wav wavfile "
    "wavpath wavfilename",
    "text sentence transcript transcription words wrd",
    "id uttid utteranceid segmentid",
    "speaker speakerid spk spkid clientid",
    "start starttime begin begintime offset",
    "end endtime stop stoptime",
    "duration",
    "channel"};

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
      }
    }
    return by_header;
  }();
  const auto found = fields.find(simple);
  return found == fields.end() ? std::nullopt : std::optional(found->second);
}

bool IsInMilliseconds(const std::string &header) {
  const std::string simple = Simplified(header);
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
          << ". The fields are audio, text, id, speaker, start, end, duration and channel.";
    given_[*field] = pair.substr(equals + 1);
  }
}

std::optional<Field> ColumnNames::FieldOf(std::string_view header) const {
  const std::string simple = Simplified(header);
  for (const auto &[field, name] : given_) {
    if (!simple.empty() && Simplified(name) == simple) return field;
  }
  const std::optional<Field> field = UsualField(simple);
  return field && given_.count(*field) == 0 ? field : std::nullopt;
}

Columns::Columns(std::vector<std::string> headers, const ColumnNames &names)
    : headers_(std::move(headers)) {
  for (Index i = 0; i < Size(headers_); ++i) {
    const std::optional<Field> field = names.FieldOf(headers_[i]);
    if (field && !columns_.emplace(*field, i).second)
      JEBENA_ERROR << "Both " << Quoted(headers_[Of(*field)]) << " and " << Quoted(headers_[i])
                   << " could be the " << NameOf(*field)
                   << ". Choose with --columns=" << NameOf(*field) << "=HEADER.";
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

ManifestEntry Columns::ToEntry(const std::vector<std::string> &cells,
                               bool has_decimal_commas) const {
  const auto cell = [&](Field field) {
    return Of(field) >= 0 && Of(field) < Size(cells) ? std::string(Trim(cells[Of(field)])) : "";
  };
  const auto time = [&](Field field) -> std::optional<double> {
    if (cell(field).empty() || (field == Field::kEnd && ParseNumber<double>(cell(field)) == -1))
      return std::nullopt;
    return ParseTime(cell(field), has_decimal_commas) /
           (IsInMilliseconds(headers_[Of(field)]) ? 1000 : 1);
  };
  if (const Index last = std::max(Of(Field::kAudio), Of(Field::kText)); last >= Size(cells))
    JEBENA_ERROR << "The row ends before its column " << Quoted(headers_[last]) << ".";
  ManifestEntry entry;
  entry.audio = cell(Field::kAudio);
  if (entry.audio.empty()) JEBENA_ERROR << "No audio file is given.";
  entry.id = cell(Field::kId);
  entry.speaker = cell(Field::kSpeaker);
  if (Of(Field::kText) >= 0) entry.text = cell(Field::kText);

  const std::optional<double> start = time(Field::kStart);
  std::optional<double> end = time(Field::kEnd);
  if (!start) {
    try {
      entry.duration = time(Field::kDuration).value_or(0);
    } catch (const Error &) {
      entry.duration = 0;  // A whole file needs none, and a segment is refused for lack of an end.
    }
  } else if (const auto duration = end ? std::nullopt : time(Field::kDuration)) {
    end = *start + *duration;
  }
  entry.lacks_end = !end && cell(Field::kEnd).empty();
  entry.has_channel_number = ParseNumber<double>(cell(Field::kChannel)).has_value();
  const int channel = cell(Field::kChannel).empty() ? -1 : ParseChannel(cell(Field::kChannel));
  if (start || end || channel >= 0)
    entry.segment = CheckedSegment(start.value_or(0), end.value_or(-1), channel);
  return entry;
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
