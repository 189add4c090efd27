#include "base/run_tool.h"
#include "recognizer/transcribe_files.h"

constexpr char kUsage[] =
    R"(Prints the words in audio files of any length: the words alone for one file, else a line of
"PATH<TAB>words" for each. A folder stands for the audio files in and below it, and "-" for standard
input. A file that cannot be read is reported and left out.
Usage: asr-transcribe [options] <model> <audio>...
 e.g.: asr-transcribe exp/final.safetensors call.wav memo.flac
       asr-transcribe --format=srt exp/final.safetensors talk.mp3 > talk.srt
       arecord -f S16_LE -r 16000 | asr-transcribe --streaming exp/final.safetensors -)";

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::TranscribeOptions options;
    options.Register(&command_line);
    const std::vector<std::string> arguments = command_line.ParseAtLeast(2);
    if (!jebena::TranscribeAndPrint(arguments[0], {arguments.begin() + 1, arguments.end()},
                                    options))
      throw jebena::AlreadyReported();
  });
}
