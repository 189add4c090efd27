// Text tables in any encoding, gzip, and configuration files.
#include "base/error.h"
#include "base/strings.h"
#include "feat/feature_extractor.h"
#include "fuzz/harness.h"
#include "io/text_lines.h"

namespace jebena {

std::vector<std::string> Seeds() {
  using std::string_literals::operator""s;
  return {
      "a one two\r\n\r\nb\t上\u3000x\r\x1a",
      "\xff\xfe"
      "a\0 \0\x3d\xd8\x00\xde\r\0\n\0"s,
      "\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\xe4\x02\0\x07\xa1\xea\xdd\x02\0\0\0"s,
      "# Settings\n--num-mel-bins=80\n--window-type=povey\n--frame-length=25\n--snip-edges\n"
      "--sample-frequency=16000\n--delta-order=2\n--delta-window=2\n--high-freq=-4e2 # \\x23\n"};
}

void Fuzz(const std::string &bytes) {
  Accepts(
      [&] { FeatureExtractor(FeatureConfig::Parse(bytes, "feats.conf")).NumFrames(1000, 8000); });
  Input input = Input::FromBytes(bytes, "text");
  LineReader reader(&input);
  for (TextLine line; ReadTextLine(&reader, &line);)
    JEBENA_CHECK(Size(SplitWords(line.key)) == 1 && Trim(line.value) == line.value);
}

}  // namespace jebena
