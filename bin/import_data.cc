#include "base/run_tool.h"
#include "base/shell_command.h"
#include "data/import/import_corpus.h"

constexpr char kUsage[] = R"(Makes a data directory from a corpus's folder or its manifest. It reads
  audio alone, or with .txt, .lab, TextGrid, SRT, VTT or STM files, or with lines of 'NAME words';
  LibriSpeech, LibriTTS, LJSpeech, TIMIT, VCTK, and a folder for each word;
  a CSV or TSV table with a header, such as Common Voice's;
  the manifests of Lhotse, NeMo, SpeechBrain and WeNet;
  and with --check, another data directory.
Usage: import-data [options] <source> <data-dir>
 e.g.: import-data --case=lower --punctuation=remove cv/de/validated.tsv data/all)";

int main(int argc, char *argv[]) {
  jebena::PipeOptions::Global().allow = false;  // The source may be a stranger's.
  return jebena::RunTool(argc, argv, kUsage, [](jebena::CommandLine &command_line) {
    jebena::ImportOptions options;
    options.Register(&command_line);
    const auto [source, path] = command_line.Parse<2>();
    jebena::Output dropped("-");
    jebena::ImportCorpus(source, path, options, &dropped);
  });
}
