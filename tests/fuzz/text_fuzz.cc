// Text tables in any encoding and compression, their normalisation, and configuration files.
#include "base/error.h"
#include "base/strings.h"
#include "feat/feature_extractor.h"
#include "fuzz/harness.h"
#include "io/text_lines.h"
#include "text/scripts.h"
#include "text/text_normalizer.h"

namespace jebena {

std::vector<std::string> Seeds() {
  using std::string_literals::operator""s;
  const std::string settings =
      "# Settings\n--num-mel-bins=80\n--window-type=povey\n--frame-length=25\n--snip-edges\n"
      "--sample-frequency=16000\n--delta-order=2\n--delta-window=2\n--high-freq=-4e2 # \\x23\n";
  return {
      "a one two\r\n\r\nb\t上\u3000x\r",
      "u O‘z col·le ג'ורג' ό,τι İ [x] -.5 我用iPhone，打 ฉันกิน\n",
      "\xff\xfe"
      "a\0 \0\x3d\xd8\x00\xde\r\0\n\0"s,
      "\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\xe4\x02\0\x07\xa1\xea\xdd\x02\0\0\0"s,
      "\102\132\150\071\061\101\131\046\123\131\012\344\354\304\000\000\001\121\000\000\020\100\000\060\000\040\000\041\232\150\063\115\027\074\135\311\024\341\102\100\053\223\263\020"s,
      "\375\067\172\130\132\000\000\004\346\326\264\106\002\000\041\001\026\000\000\000\164\057\345\243\001\000\003\141\040\142\012\000\376\370\336\215\220\375\233\200\000\001\034\004\157\054\234\301\037\266\363\175\001\000\000\000\000\004\131\132"s,
      settings};
}

void Fuzz(const std::string &bytes) {
  Accepts(
      [&] { FeatureExtractor(FeatureConfig::Parse(bytes, "feats.conf")).NumFrames(1000, 8000); });
  Input input = Input::FromBytes(bytes, "text");
  LineReader reader(&input);
  for (TextLine line; ReadTextLine(&reader, &line);) {
    JEBENA_CHECK(Size(SplitWords(line.key)) == 1 && Trim(line.value) == line.value);
    for (const char *language : {"", "uz", "el"})
      TextNormalizer{"nfkc", "upper", "remove", "keep", language}(line.value);
    const std::vector<std::string> words = SplitWords(line.value);
    JEBENA_CHECK(Join(SplitMixed(words), "") == Join(words, ""));
    JEBENA_CHECK(Join(SplitByDictionary(words), "") == Join(words, ""));
  }
}

}  // namespace jebena
