#include "recipes/recipe_fixture.h"

namespace jebena {
namespace {

using An4Recipe = RecipeTest;
constexpr char kPrepareAn4[] = R"("$egs"/an4/local/prepare_data.sh "Bob's corpora/an4" data)";

TEST_F(An4Recipe, DevTakesEveryNinthSpeakerFromTheFifth) {
  MakeAn4(15);
  Output(kPrepareAn4);
  EXPECT_EQ(scratch_.Read("data/dev/text"), "s14-an1-b GO NO YES\ns23-an1-b GO NO YES\n");
  EXPECT_EQ(scratch_.Read("data/dev/spk2utt"), "s14 s14-an1-b\ns23 s23-an1-b\n");
  EXPECT_EQ(Output("cut -d ' ' -f 2 data/train/utt2spk | xargs"),
            "s10 s11 s12 s13 s15 s16 s17 s18 s19 s20 s21 s22 s24\n");
  EXPECT_EQ(scratch_.Read("data/test/text"), "t1-cen2-b GO NO\n");
}

TEST_F(An4Recipe, FindsFlacAndSphereAndNamesMissingAudio) {
  MakeAn4(5);
  const std::string audio = "Bob\\'s\\ corpora/an4/wav/test/t1/cen2-t1-b";
  for (const std::string extension : {".flac", ".sph"}) {
    Output("mv " + audio + ".* " + audio + extension + " && " + kPrepareAn4);
    EXPECT_THAT(scratch_.Read("data/test/wav.scp"),
                testing::EndsWith("/Bob's corpora/an4/wav/test/t1/cen2-t1-b" + extension + "\n"));
  }
  Output("rm -r data " + audio + ".sph");
  ExpectOneLineError(kPrepareAn4, "cen2-t1-b is missing");
  EXPECT_THAT(scratch_.List(), testing::Not(testing::Contains("data")));
}

TEST_F(An4Recipe, NamesTheBadLineOfATranscription) {
  MakeAn4(5);
  scratch_.Write("Bob's corpora/an4/etc/an4_test.transcription", "\nGO NO\n");
  ExpectOneLineError(kPrepareAn4, "an4_test.transcription:2: expected words");
}

TEST_F(An4Recipe, UnpacksADownloadWholeOrNotAtAll) {
  MakeAn4(5);
  Output(R"(tar -czf an4.tgz -C "Bob's corpora" an4 && head -c 300 an4.tgz >cut.tgz)");
  const std::string download = R"("$egs"/an4/local/download.sh out/an4 --url "file://$PWD"/)";
  ExpectOneLineError(download + "absent.tgz", "Cannot download");
  ExpectOneLineError(download + "cut.tgz", "the file is damaged");
  ExpectOneLineError(download + "an4.tgz", "have the checksum");
  EXPECT_EQ(Output("ls -A out"), "");
  const std::string checked = download + R"sh(an4.tgz --checksum "$(cd Bob*/an4 &&
      find . -type f | LC_ALL=C sort | xargs sha256sum | sha256sum | cut -c 1-64)")sh";
  Output(checked + " && " + checked + " && diff -r out/an4 Bob*/an4");
  ExpectOneLineError("touch out/an4/mine; " + checked, "is in the way");
}

TEST_F(An4Recipe, DevKeepsItsSpeakersWhenOthersAreAdded) {
  MakeAn4(6);
  Output(std::string("sed -i /s10/d Bob*/an4/etc/an4_train.fileids && ") + kPrepareAn4);
  Output(std::string("echo train/s10/an1-s10-b | tee -a Bob*/an4/etc/an4_train.fileids && ") +
         kPrepareAn4);
  EXPECT_EQ(scratch_.Read("data/dev/spk2utt"), "s15 s15-an1-b\n");
}

TEST_F(An4Recipe, ReadsItsListsHoweverTheyAreSaved) {
  MakeAn4(5);
  Output(std::string(R"(for file in Bob*/an4/etc/*; do
      sed 's/ /\xc2\xa0/g' "$file" | iconv -f UTF-8 -t UTF-16 >saved && mv saved "$file"
    done; )") +
         kPrepareAn4);
  EXPECT_EQ(scratch_.Read("data/dev/text"), "s14-an1-b GO NO YES\n");
}

}  // namespace
}  // namespace jebena
