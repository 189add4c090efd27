#include "recognizer/align/align_files.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>

#include "base/files.h"
#include "base/option_set.h"
#include "base/overwrite.h"
#include "base/progress.h"
#include "base/strings.h"
#include "data/import/prose_file.h"
#include "io/json_string.h"
#include "recognizer/align/streamed_audio.h"
#include "recognizer/output/result_writer.h"
#include "recognizer/output/textgrid_writer.h"

namespace jebena {
namespace {

struct AlignmentFormatInfo {
  AlignmentFormat format;
  const char *extension;
  std::optional<ResultFormat> result_format;

  // Whether a file can hold only one recording.
  bool IsForOneRecording() const {
    return format != AlignmentFormat::kCtm && format != AlignmentFormat::kJson;
  }
  FileKind Kind() const { return result_format ? KindOf(*result_format) : FileKind::kCorpusFile; }
};

constexpr std::array<AlignmentFormatInfo, 5> kAlignmentFormats = {
    {{AlignmentFormat::kCtm, ".ctm", ResultFormat::kCtm},
     {AlignmentFormat::kJson, ".json", ResultFormat::kJson},
     {AlignmentFormat::kSrt, ".srt", ResultFormat::kSrt},
     {AlignmentFormat::kVtt, ".vtt", ResultFormat::kVtt},
     {AlignmentFormat::kTextGrid, ".TextGrid", std::nullopt}}};

const AlignmentFormatInfo &ChooseFormat(AlignmentFormat format, const std::string &output_name) {
  for (const AlignmentFormatInfo &info : kAlignmentFormats) {
    if (format == AlignmentFormat::kAuto
            ? EndsWith(Lowercase(output_name), Lowercase(info.extension))
            : format == info.format)
      return info;
  }
  return kAlignmentFormats.front();
}

TextAlignerOptions AlignerOptionsFor(const AlignmentOptions &options,
                                     const std::optional<std::string> &output_name) {
  const AlignmentFormat format = ChooseFormat(options.format, output_name.value_or("")).format;
  TextAlignerOptions result = options.aligner;
  result.joins_marks = format == AlignmentFormat::kSrt || format == AlignmentFormat::kVtt;
  return result;
}

// Writes lines as they come to one output. Subtitles, TextGrids and the files of a folder wait for
// the last utterance of their recording.
class AlignmentWriter {
 public:
  // `counts` has the number of utterances of each recording.
  AlignmentWriter(const AlignmentOptions &options, const std::optional<std::string> &output_name,
                  std::map<std::string, Index> counts)
      : format_(ChooseFormat(options.format, output_name.value_or(""))),
        directory_(options.output_dir),
        num_awaited_(std::move(counts)) {
    if (!directory_.empty() && output_name.value_or("-") != "-")
      JEBENA_ERROR << "Give --output-dir or the output " << *output_name << ", not both.";
    if (directory_.empty() && format_.IsForOneRecording() && Size(num_awaited_) > 1)
      JEBENA_ERROR << "Subtitles and TextGrids of several recordings need a file each. Give "
                   << "--output-dir=DIR in place of the output.";
    if (directory_.empty())
      output_.emplace(output_name.value_or("-"), format_.Kind());
    else
      MakeDirectories(directory_);
  }

  // Also for an utterance that could not be aligned.
  void Add(const SignalName &name, Alignment alignment) {
    if (output_ && !format_.IsForOneRecording()) {
      if (alignment.objection.empty()) output_->Write(Formatted(name, alignment.paragraphs));
      return;
    }
    std::vector<Aligned> &waiting = waiting_[name.recording];
    if (alignment.objection.empty()) waiting.push_back({name, std::move(alignment)});
    if (--num_awaited_.at(name.recording) > 0 || waiting.empty()) return;
    const std::string text = FileOf(std::exchange(waiting, {}));
    if (output_) return output_->Write(text);
    Output file = Output::ToPath(directory_ + "/" + FileNameFor(name.recording) + format_.extension,
                                 format_.Kind());
    file.Write(text);
    file.Close();
  }

  void Close() {
    if (output_) output_->Close();
  }

 private:
  struct Aligned {
    SignalName name;
    Alignment alignment;
  };

  std::string Formatted(const SignalName &name, const std::vector<Passage> &passages) const {
    Formatter formatter(*format_.result_format, name);
    std::string text;
    for (const Passage &passage : passages) text += formatter.Add(passage);
    return text + formatter.Finish();
  }

  std::string FileOf(const std::vector<Aligned> &utterances) const {
    std::string lines;
    std::vector<Passage> spoken;  // On the recording's clock.
    double seconds = 0;
    for (const auto &[name, alignment] : utterances) {
      if (!format_.IsForOneRecording()) lines += Formatted(name, alignment.paragraphs);
      seconds = std::max(seconds, name.offset + alignment.seconds);
      for (const Passage &paragraph : alignment.paragraphs) {
        Passage passage{name.offset + paragraph.start, name.offset + paragraph.end, {}};
        for (Word word : paragraph.words) {
          if (word.start == word.end) continue;
          word.start += name.offset;
          word.end += name.offset;
          passage.words.push_back(std::move(word));
        }
        if (!passage.words.empty()) spoken.push_back(std::move(passage));
      }
    }
    if (!format_.IsForOneRecording()) return lines;
    std::stable_sort(spoken.begin(), spoken.end(),
                     [](const Passage &a, const Passage &b) { return a.start < b.start; });
    if (!format_.result_format) return TextGridOf(spoken, seconds);
    // A short cue may stay up until the next paragraph.
    for (Index i = 0; i < Size(spoken); ++i)
      spoken[i].end = std::max(spoken[i].end, i + 1 < Size(spoken) ? spoken[i + 1].start : seconds);
    return Formatted({}, spoken);
  }

  const AlignmentFormatInfo &format_;
  std::string directory_;
  std::optional<Output> output_;
  std::map<std::string, Index> num_awaited_;
  std::map<std::string, std::vector<Aligned>> waiting_;
};

void AlignDir(const std::string &model_path, const std::string &data_path,
              const std::optional<std::string> &output_name, const AlignmentOptions &options) {
  const Engine engine(model_path, options.engine);
  const DataDir dir = DataDir::Read(data_path, Transcripts::kRequired, options.data);
  const TextAligner aligner(engine, AlignerOptionsFor(options, output_name));
  Recordings recordings(dir.audio_cache_bytes);
  Inputs inputs = engine.Loaded().InputsOf(dir);
  if (!dir.stored_features)
    inputs.open = [&](Index u) {
      return StreamUtterance(dir.utterances[u], &recordings, engine.Loaded().FeatureSettings());
    };
  std::map<std::string, Index> counts;
  for (const Utterance &utterance : dir.utterances) ++counts[utterance.recording];
  AlignmentWriter writer(options, output_name, std::move(counts));

  Progress progress("Aligning", inputs.count);
  Index num_aligned = 0;
  const auto write = [&](Index u, Alignment alignment) {
    progress.Advance();
    if (alignment.objection.empty())
      ++num_aligned;
    else
      JEBENA_WARN << "Leaving out " << inputs.name(u) << ": " << alignment.objection;
    writer.Add(SignalName::OfUtterance(dir.utterances[u]), std::move(alignment));
  };
  aligner.Run(
      inputs, [&](Index u) { return std::string(dir.utterances.Text(u)); }, dir.path + "/text",
      write);
  if (num_aligned == 0) JEBENA_ERROR << "No utterance of " << dir.path << " can be aligned.";
  writer.Close();
  JEBENA_LOG << "Aligned " << num_aligned << " of " << inputs.count << " utterances.";
}

void AlignOneFile(const std::string &model_path, const std::string &audio_path,
                  const std::string &text_path, const std::optional<std::string> &output_name,
                  const AlignmentOptions &options) {
  if (audio_path == "-" && text_path == "-")
    JEBENA_ERROR << "The audio and the text cannot both come from standard input.";
  const std::string text = ReadProseFile(text_path);
  if (ParseProse(text, /*by_character=*/false).empty())
    JEBENA_ERROR << text_path << " has no words to align.";
  const Engine engine(model_path, options.engine);
  const TextAligner aligner(engine, AlignerOptionsFor(options, output_name));
  const std::vector<std::string> paths{audio_path};
  const AudioOptions audio{options.data.channel, options.raw};
  SignalName name;
  name.json_field = "\"file\":" + JsonString(audio_path);
  name.recording = audio_path == "-" ? "stdin" : std::filesystem::path(audio_path).stem().string();
  if (const auto channel = ParseNumber<int>(audio.channel.channel))
    name.side = SideOfChannel(*channel);
  NoteRecording(audio_path);
  AlignmentWriter writer(options, output_name, {{name.recording, 1}});
  writer.Add(name, aligner.Align(InputsOfFiles(paths, audio, engine.Loaded().FeatureSettings()),
                                 text, text_path));
  writer.Close();
}

}  // namespace

void AlignmentOptions::Register(OptionSet *options) {
  options->RegisterChoice("format", &format,
                          {{"auto", AlignmentFormat::kAuto},
                           {"ctm", AlignmentFormat::kCtm},
                           {"json", AlignmentFormat::kJson},
                           {"srt", AlignmentFormat::kSrt},
                           {"vtt", AlignmentFormat::kVtt},
                           {"textgrid", AlignmentFormat::kTextGrid}},
                          "auto follows the output's extension, and is otherwise ctm; json and ctm "
                          "have each word's score");
  options->Register("output-dir", &output_dir, "Write a file for each recording into this folder");
  aligner.Register(options);
  engine.Register(options);
  data.Register(options);
  raw.Register(options);
}

void AlignFiles(const std::string &model_path, const std::vector<std::string> &arguments,
                const AlignmentOptions &options) {
  const bool is_dir = IsDirectory(arguments[0]);
  const Index num_inputs = is_dir ? 1 : 2;
  if (!is_dir && arguments[0] != "-" && !FileExists(arguments[0]))
    JEBENA_ERROR << "The data directory or audio file " << arguments[0] << " does not exist.";
  if (Size(arguments) < num_inputs)
    JEBENA_ERROR << arguments[0] << " is no data directory, so a text file must follow it.";
  if (Size(arguments) > num_inputs + 1)
    JEBENA_ERROR << arguments[0] << " is a directory, so only the output may follow it.";
  std::optional<std::string> output_name;
  if (Size(arguments) > num_inputs) output_name = arguments.back();
  if (is_dir) return AlignDir(model_path, arguments[0], output_name, options);
  AlignOneFile(model_path, arguments[0], arguments[1], output_name, options);
}

}  // namespace jebena
