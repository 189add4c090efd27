#include "data/import/import_options.h"

#include "base/option_set.h"

namespace jebena {

void ImportOptions::Register(OptionSet *options) {
  options->Register(
      "transcripts", &transcripts,
      "In a folder, read only files with this ending, such as .srt; or take the names "
      "of 'folders' for the words; or read 'none'");
  options->Register("columns", &columns,
                    "Headers or keys other than the usual ones, as in audio=Clip,text=Words");
  options->Register("tiers", &tiers, "The tiers of TextGrids to read, as in Mary,John");
  options->Register("audio-dir", &audio_dir,
                    "Where the audio is, if not with its transcripts; SpeechBrain's data_root");
  options->Register("recordings", &recordings,
                    "Lhotse's recordings, if not beside its supervisions");
  options->Register("folders-are-speakers", &folders_are_speakers,
                    "Each folder within the source folder is one speaker's");
  options->Register("skip-bad-rows", &skip_bad_rows,
                    "Leave out faulty rows, missing files and unread transcripts, with a warning");
  normalizer.Register(options);
}

}  // namespace jebena
