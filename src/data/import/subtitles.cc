// SRT and WebVTT. A cue is perhaps a line with its number or name, then "START --> END", then lines
// of text up to a blank one. Each cue is an utterance.

#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "data/import/formats.h"
#include "text/characters.h"
#include "text/scripts.h"

namespace jebena {
namespace {

constexpr std::string_view kArrow = "-->";

struct Cue {
  std::string where, timing;
  std::vector<std::string> lines{};
  std::set<std::string> voices{};
  bool has_word_times = false;
};

// Also one whose arrow is mistyped, which must not pass for text.
bool IsTiming(const std::string &line) {
  const std::size_t end = line.find_first_not_of("0123456789:,.");
  if (end == 0 || end == std::string::npos || line.find(':') > end) return false;
  const std::size_t next = line.find_first_of("0123456789", end);
  return line.find(kArrow) != std::string::npos ||
         (line.find_first_of(",.") < end && next < end + 8 && line.find(':', next) < next + 4);
}

// Whisper prints a cue on one line, as "[START --> END] text". Where its "]" is, or 0.
std::size_t EndOfBracketedTiming(const std::string &line) {
  const std::size_t end = line.find(']');
  const bool is_cue = StartsWith(line, "[") && end != std::string::npos && line.find(kArrow) < end;
  return is_cue ? end : 0;
}

// What "&NAME;" stands for; "" if it is not known.
std::string EntityText(const std::string &name) {
  static const std::map<std::string, std::string> entities = {
      {"amp", "&"},   {"lt", "<"},    {"gt", ">"},     {"quot", "\""},
      {"apos", "'"},  {"nbsp", " "},  {"lrm", " "},    {"rlm", " "},
      {"lsquo", "‘"}, {"rsquo", "’"}, {"ldquo", "“"},  {"rdquo", "”"},
      {"ndash", "–"}, {"mdash", "—"}, {"hellip", "…"}, {"szlig", "ß"}};
  // A letter and the name of its accent, as in &eacute;.
  static const std::map<std::string, std::string> accents = {
      {"grave", "\u0300"}, {"acute", "\u0301"}, {"circ", "\u0302"}, {"tilde", "\u0303"},
      {"uml", "\u0308"},   {"ring", "\u030a"},  {"cedil", "\u0327"}};
  if (const auto found = entities.find(name); found != entities.end()) return found->second;
  if (name.empty()) return "";
  if (const auto found = accents.find(name.substr(1)); found != accents.end())
    return name[0] + found->second;
  if (!StartsWith(name, "#")) return "";
  const bool is_hex = StartsWith(Lowercase(name), "#x");
  UChar32 code = 0;
  std::from_chars(name.data() + (is_hex ? 2 : 1), name.data() + name.size(), code,
                  is_hex ? 16 : 10);
  std::string text;
  return code > 0 ? icu::UnicodeString(code).toUTF8String(text) : text;
}

// Acts on "<TAG>". False if it is not markup, but a word such as <unk>.
bool TakeMarkup(const std::string &tag, Cue *cue, bool *is_reading_aid) {
  static const std::set<std::string> names = {"b", "br", "c",    "em", "font", "i", "lang",
                                              "s", "rt", "ruby", "u",  "span", "v", "strong"};
  if (tag.find(':') != std::string::npos &&
      tag.find_first_not_of("0123456789:.") == std::string::npos)
    return cue->has_word_times = true;
  const bool is_closing = StartsWith(tag, "/");
  const std::string rest = tag.substr(is_closing ? 1 : 0);
  const std::string name = Lowercase(rest.substr(0, rest.find_first_of(" \t./")));
  if (const std::size_t space = tag.find_first_of(" \t"); name == "v" && space != std::string::npos)
    cue->voices.emplace(Trim(tag.substr(space)));
  if (name == "rt" || name == "ruby") *is_reading_aid = name == "rt" && !is_closing;
  return names.count(name) > 0;
}

std::string WithoutMarkup(std::string_view line, Cue *cue) {
  constexpr std::size_t kMaxMarkupSize = 200;
  std::string text;
  bool is_reading_aid = false;  // Ruby text says the same again.
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const char closer = c == '<' ? '>' : c == '&' ? ';' : line.substr(i, 2) == "{\\" ? '}' : '\0';
    const std::size_t size =
        closer == '\0' ? std::string::npos : line.substr(i + 1, kMaxMarkupSize).find(closer);
    std::string piece(1, c);
    if (size != std::string::npos) {
      const std::string within(line.substr(i + 1, size));
      const std::string entity = c == '&' ? EntityText(within) : "";
      if (c == '{' || !entity.empty() || (c == '<' && TakeMarkup(within, cue, &is_reading_aid))) {
        piece = c == '<' && StartsWith(Lowercase(within), "br") ? " " : entity;
        i += size + 1;
      }
    }
    if (!is_reading_aid) text += piece;
  }
  // These mark a change of speaker.
  std::string_view words = Trim(text);
  for (const std::string_view mark : {">>", "- ", "– "}) {
    if (StartsWith(words, mark)) words = Trim(words.substr(mark.size()));
  }
  return Join(SplitWords(words));
}

std::vector<Cue> ReadCues(SourceFile *file) {
  const std::vector<std::string> first = file->PeekLines(1);
  const bool is_vtt = !first.empty() && StartsWith(first[0], "WEBVTT");
  std::vector<Cue> cues;
  bool is_in_comment = false, follows_blank = true;
  for (std::string line; file->NextUntrimmed(&line);) {
    line = std::string(Trim(line));
    if (const std::size_t end = EndOfBracketedTiming(line); end > 0) {
      cues.push_back({file->Where(), line.substr(1, end - 1)});
      if (const std::string_view text = Trim(std::string_view{line}.substr(end + 1)); !text.empty())
        cues.back().lines.emplace_back(text);
      continue;
    }
    const bool starts_block = std::exchange(follows_blank, line.empty());
    if (line.empty()) continue;
    const std::string word = SplitWords(line)[0];
    if (starts_block)
      is_in_comment = is_vtt && (word == "NOTE" || line == "STYLE" || line == "REGION");
    const std::vector<std::string> next = file->PeekLines(1);
    const bool precedes_timing = !next.empty() && IsTiming(next[0]);
    const bool is_adjacent = precedes_timing && !Trim(*file->PeekLine(0)).empty();
    const bool is_number = ParseNumber<Index>(line).has_value();
    if (IsTiming(line) && !(is_in_comment && line.find(kArrow) == std::string::npos)) {
      cues.push_back({file->Where(), line});
      is_in_comment = false;
    } else if (is_in_comment || (is_adjacent && (is_number || (is_vtt && starts_block))) ||
               (precedes_timing && is_number && starts_block && !is_vtt &&
                (cues.empty() || !cues.back().lines.empty()))) {
      continue;  // A comment, or the number or name of the next cue.
    } else if (!cues.empty()) {
      std::string text = WithoutMarkup(line, &cues.back());
      if (!text.empty()) cues.back().lines.push_back(std::move(text));
    } else if (!is_vtt && next.empty()) {
      JEBENA_ERROR << "It has no line such as '00:00:01,000 --> 00:00:02,500'.";
    }
  }
  return cues;
}

std::pair<double, double> TimesOf(const Cue &cue) {
  const std::size_t arrow = cue.timing.find(kArrow);
  const std::vector<std::string> after =
      SplitWords(arrow == std::string::npos ? "" : cue.timing.substr(arrow + kArrow.size()));
  if (after.empty())
    JEBENA_ERROR << "Expected 'START --> END', but found " << Quoted(cue.timing) << ".";
  return {ParseTime(Trim(cue.timing.substr(0, arrow)), /*has_decimal_commas=*/true),
          ParseTime(after[0], /*has_decimal_commas=*/true)};
}

// Automatic captions, such as YouTube's, scroll: each cue shows the last line again above the new
// one, and between them a cue of 10 ms shows it alone. A speaker who repeats a line has neither.
void RemoveScrolledLines(std::vector<Cue> *cues, const std::vector<Segment> &times) {
  std::vector<bool> repeats(cues->size());
  bool scrolls = false;
  std::string last;
  for (Index i = 0; i < Size(*cues); ++i) {
    const Cue &cue = (*cues)[i];
    if (cue.lines.empty()) continue;
    repeats[i] = cue.lines[0] == last;
    scrolls |= repeats[i] && (times[i].end - times[i].start < 0.02 ||
                              (cue.has_word_times && Size(cue.lines) > 1));
    last = cue.lines.back();
  }
  for (Index i = 0; scrolls && i < Size(*cues); ++i) {
    if (repeats[i]) (*cues)[i].lines.erase((*cues)[i].lines.begin());
  }
}

// What precedes ": " at the start of a line, if it is as short as a name; or "".
std::string LabelOf(const std::string &line) {
  constexpr Index kMaxWords = 6;
  const std::size_t end = (line + " ").find(": ");
  const std::string label = end == std::string::npos ? "" : line.substr(0, end);
  return Size(SplitWords(label)) <= kMaxWords ? label : "";
}

bool HasLowercase(const std::string &text) {
  return icu::UnicodeString::fromUTF8(text).toUpper("") != icu::UnicodeString::fromUTF8(text);
}

bool IsCapitalised(const std::string &label) {
  const std::vector<std::string> words = SplitWords(label);
  return std::none_of(words.begin(), words.end(),
                      [](const std::string &word) { return u_islower(FirstCodePoint(word)); });
}

// As in "ANN: Go on". In "USA: a big place" no sentence follows, so those letters were spoken. So
// were those that end the sentence of the line before, and so is "OK", which is no name.
bool IsLabelInCapitals(const std::string &before, const std::string &label,
                       const std::string &rest) {
  const bool ends_sentence =
      u_islower(icu::UnicodeString::fromUTF8(before).trim().reverse().char32At(0));
  return Size(label) > 1 && !HasLowercase(label) && Lowercase(label) != label && label != "OK" &&
         label != "O.K." && !ends_sentence && HasLowercase(rest) &&
         !u_islower(FirstCodePoint(Trim(rest.substr(1))));
}

// Zoom begins its cues with "Name: ", and captions for the deaf mark a new speaker with "NAME: ". A
// sentence may have a colon too, but then the other cues have none. Returns whether there were any.
bool TakeSpeakerLabels(std::vector<Cue> *cues) {
  std::map<std::string, Index> counts;
  Index num_cues = 0;
  for (const Cue &cue : *cues) {
    if (!cue.voices.empty()) return false;
    if (cue.lines.empty()) continue;
    ++num_cues;
    ++counts[LabelOf(cue.lines[0])];
  }
  const Index num_unlabelled = counts[""];
  Index num_named = 0;
  const auto is_name = [&](const std::string &label) {
    return !label.empty() && counts.count(label) > 0 &&
           (counts.at(label) > 1 || (IsCapitalised(label) && num_cues > 1) ||
            (IsCapitalised(label) && Size(SplitWords(label)) > 1));
  };
  for (const auto &[label, count] : counts) num_named += is_name(label) ? count : 0;
  const bool are_most_named = 2 * num_named > num_cues;
  bool has_any = false;
  for (Cue &cue : *cues) {
    std::string before;
    for (std::string &line : cue.lines) {
      const std::string label = LabelOf(line), rest = line.substr(label.size());
      const bool is_in_capitals = IsLabelInCapitals(std::exchange(before, line), label, rest);
      const bool opens_every_cue = num_unlabelled == 0 && &line == cue.lines.data();
      if (!is_in_capitals && !(are_most_named && (opens_every_cue || is_name(label)))) continue;
      cue.voices.insert(label);
      line = std::string(Trim(rest.substr(1)));
      has_any = true;
    }
    cue.lines.erase(std::remove(cue.lines.begin(), cue.lines.end(), ""), cue.lines.end());
  }
  return has_any;
}

bool IsSubtitles(SourceFile *file, SourceCorpus *corpus) {
  const bool may_be_renamed = corpus->IsFolder() && file->EndsIn(".txt");
  if (!(file->EndsIn(".srt .vtt .webvtt") || may_be_renamed) ||
      corpus->AudioOf(*file, /*may_have_language=*/true).empty())
    return false;
  return !may_be_renamed || HasCues(file);
}

void ReadSubtitles(SourceFile *file, SourceCorpus *corpus) {
  std::vector<Cue> cues;
  std::vector<Segment> times;
  for (Cue &cue : ReadCues(file)) {
    corpus->TryRow(cue.where, [&] {
      const auto [start, end] = TimesOf(cue);
      times.push_back({start, end});
      cues.push_back(std::move(cue));
    });
  }
  RemoveScrolledLines(&cues, times);
  if (TakeSpeakerLabels(&cues))
    corpus->Note("Taking 'Name:' at the start of a cue for its speaker.");
  const std::vector<std::string> audio = corpus->AudioOf(*file, /*may_have_language=*/true);
  for (Index i = 0; i < Size(cues); ++i) {
    Cue &cue = cues[i];
    // Lines that are shown together may each be a cue.
    if (i + 1 < Size(cues) && times[i].ToText() == times[i + 1].ToText() &&
        cue.voices == cues[i + 1].voices) {
      if (cue.lines != cues[i + 1].lines)
        cue.lines.insert(cue.lines.end(), cues[i + 1].lines.begin(), cues[i + 1].lines.end());
      cues[i + 1].lines = std::move(cue.lines);
      continue;
    }
    if (cue.lines.empty()) continue;
    corpus->TryRow(cue.where, [&] {
      ManifestEntry entry;
      entry.where = cue.where;
      entry.text = "";
      for (const std::string &line : cue.lines)
        *entry.text += (JoinWithoutSpace(*entry.text, line) ? "" : " ") + line;
      if (Size(cue.voices) == 1) entry.speaker = *cue.voices.begin();
      // Loose times may be anything, so only the order of the cues counts.
      const auto place = static_cast<double>(i);
      entry.segment = corpus->Options().is_loose ? Segment{place, place + 1}
                                                 : CheckedSegment(times[i].start, times[i].end, -1);
      corpus->Add(entry, audio);
    });
  }
}

}  // namespace

bool HasCues(SourceFile *file) {
  const std::vector<std::string> lines = file->PeekLines(5);
  return std::any_of(lines.begin(), lines.end(), [](const std::string &line) {
    return (IsTiming(line) && line.find(kArrow) != std::string::npos) ||
           EndOfBracketedTiming(line) > 0 || StartsWith(line, "WEBVTT");
  });
}

std::string TextOfCues(SourceFile *file) {
  std::vector<Cue> cues = ReadCues(file);
  std::vector<Segment> times;
  for (const Cue &cue : cues) {
    try {
      const auto [start, end] = TimesOf(cue);
      times.push_back({start, end});
    } catch (const Error &error) {
      JEBENA_ERROR << cue.where << ": " << error.what();
    }
  }
  RemoveScrolledLines(&cues, times);
  TakeSpeakerLabels(&cues);
  std::string text;
  for (const Cue &cue : cues)
    for (const std::string &line : cue.lines) text += line + "\n";
  return text;
}

const CorpusFormat kSubtitles = {"subtitles", CorpusFormat::Scope::kRecording, IsSubtitles,
                                 ReadSubtitles};

}  // namespace jebena
