#include <gmock/gmock.h>

#include "audio/audio_file.h"
#include "support/paths.h"
#include "support/run_tool.h"

namespace jebena {
namespace {

TEST(FuzzFindings, AnMp3WhoseChannelsDependOnWhereReadingStartsIsRefused) {
  EXPECT_THAT(ErrorFrom([] { ReadWave(DataPath("audio/two-layouts.mp3")); }),
              testing::HasSubstr("two-layouts.mp3: it is damaged"));
}

TEST(FuzzFindings, AnMp3InWhichTheDecoderFindsNoFormatIsRefused) {
  EXPECT_THAT(ErrorFrom([] { ReadWave(DataPath("audio/no-format.mp3")); }),
              testing::HasSubstr("no-format.mp3"));
}

}  // namespace
}  // namespace jebena
