// The text that asr-align takes, as prose or subtitles, and the progress that asr-segment saves.
#include "base/error.h"
#include "base/strings.h"
#include "data/import/prose_file.h"
#include "fuzz/harness.h"
#include "segment/journal.h"
#include "text/written_words.h"

namespace jebena {

std::vector<std::string> Seeds() {
  const Scratch scratch;
  Journal journal(scratch.Path());
  journal.AddFinished(1, {{{{"one", 0, 1}}}, {2, {{1, 2}}}});
  journal.AddPiece(2, {{0, 9}, {{1, 2}}, {}, 0, {{{3}, {0}, {1}}, {{"one", 0, 1}}}, Matrix(2, 2)});
  return {"- “It cost 5 % — more.” [door slams]\r\n\r\n* * *\n« 我用iPhone，打\n电话 »",
          "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ann>Nine &amp; seven\n",
          RecordLog(scratch.Path("finished")).Read(0), RecordLog(scratch.Path("pieces")).Read(0)};
}

void Fuzz(const std::string &bytes) {
  const Scratch &scratch = FuzzScratch();
  Accepts([&] {
    const std::string text = ReadProseFile(scratch.Rewrite("text", bytes));
    for (const WrittenWord &word : ParseProse(text, NeedsDividing(text)))
      JEBENA_CHECK(Size(SplitWords(word.text)) == 1);
  });
  // As a log, and as a record with the right checksum.
  for (const char *name : {"finished", "pieces"})
    RecordLog(scratch.Rewrite(name, bytes)).Append(bytes);
  const Journal journal(scratch.Path());
  if (journal.IsFinished(1)) journal.Finished(1);
  journal.ReplayPieces([](const HeardPiece & /*piece*/) {});
}

}  // namespace jebena
