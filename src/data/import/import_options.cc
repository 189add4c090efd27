#include "data/import/import_options.h"

#include "base/option_set.h"

namespace jebena {

void ImportOptions::Register(OptionSet *options) {
  RegisterForReading(options);
  options->Register("check", &check,
                    "Open the audio and write its durations; leave out and print faulty ids");
  options->Register("missing-folders-are-gone", &missing_folders_are_gone,
                    "With --check, take a missing or empty folder for deleted, and not unmounted");
  options->Register("check-text-length", &check_text_length,
                    "With --check, a transcript that is too long for its times is a fault");
  options->Register("listed-dir", &listed_dir,
                    "With --check, also write a data directory that still has the faulty ids");
  options->Register("untranscribed", &untranscribed,
                    "Give audio with no transcript an empty one, and list its ids in this file");
}

void ImportOptions::RegisterForReading(OptionSet *options) {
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
  options->Register(
      "guess-speakers", &guess_speakers,
      "If a folder names no speakers, take those of its folders that look like theirs");
  options->Register("speaker-pattern", &speaker_pattern,
                    "A regular expression whose first group finds the speaker in an audio path");
  options->Register("skip-bad-rows", &skip_bad_rows,
                    "Leave out faulty rows, missing files and unread transcripts, with a warning");
  normalizer.Register(options);
}

}  // namespace jebena
