// Audio containers, alone and within an archive; headerless audio; ffmpeg's log.
#include "audio/audio_file.h"
#include "audio/ffmpeg_log.h"
#include "base/strings.h"
#include "fuzz/harness.h"

namespace jebena {

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = ReadFixtures(
      {"fbank/n100.wav", "audio/speech.aiff", "audio/speech.flac", "audio/speech.mp3",
       "audio/speech.ogg", "audio/speech.opus", "audio/speech.rifx", "audio/speech.sph"});
  for (std::string &seed : seeds) seed = seed.substr(0, StartsWith(seed, "Ogg") ? 9000 : 3000);
  seeds.push_back(seeds[0] + std::string("LIST\4\0\0\0INFO", 12) + seeds[0]);
  seeds.push_back(seeds[3] + seeds[3]);  // Joined MP3s.
  seeds.emplace_back(
      "[info] Input #0, mpegts, from 'x':\n[info]   Duration: 00:00:08.05, start: 1.4, bitrate\n"
      "[info]   Stream #0:1[0x101](deu): Audio: aac, 8000 Hz (default)\n[mov @ 0x1] [error] x\n"
      "[Parsed_ashowinfo_0 @ 0x1] [info] n:0 pts:99999 channels:1 rate:8000 nb_samples:1024 \n");
  return seeds;
}

void Fuzz(const std::string &bytes) {
  Accepts([&] {
    Input archive = Input::FromBytes(bytes, "archive");
    Codec<Wave>::Read(archive);
  });
  FfmpegLog log;
  for (const std::string &line : Split(bytes, '\n')) log.AddLine(line);
  log.DescribeTracks();
  if (log.clock) log.clock->Edits();
  for (const char *name : {"a.gsm", "a.vox"})
    Accepts([&] { AudioFile::FromBytes(bytes, name).Read(101, 202); });
  const AudioFile file = AudioFile::FromBytes(bytes, "audio");
  file.Read(0, 2000);
  file.Read(file.NumSamples() / 2, file.NumSamples() / 2 + 100);
}

}  // namespace jebena

// libsndfile 1.2.0 does not free its Vorbis state when it refuses a damaged header.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const char *__lsan_default_suppressions() { return "leak:vorbis_info_init\n"; }
