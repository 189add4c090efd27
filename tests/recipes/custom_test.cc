#include "recipes/recipe_fixture.h"
#include "support/waves.h"

namespace jebena {
namespace {

class CustomRecipe : public RecipeTest {
 protected:
  CustomRecipe() {
    WriteProgram("build/bin/asr-train", R"(cp "${1#--config=}" "$5/final.safetensors")");
    WriteProgram("build/bin/asr-transcribe",
                 R"([ -f "${1#--config=}" ] && [ -f "$2" ] && echo heard)");
  }

  // Writes NAME.wav, of half a second, and NAME.txt.
  void AddClip(const std::string &name, const std::string &words, int rate = 16000) const {
    scratch_.Write(name + ".txt", words);
    Wave wave = Tone(440, rate / 2);
    wave.sample_rate = rate;
    scratch_.Write(name + ".wav", WavBytes(wave));
  }

  // Folders s1, s2, ..., each with two clips.
  void AddSpeakers(const std::string &folder, int count, int rate = 16000) const {
    for (int s = 1; s <= count; ++s) {
      AddClip(folder + "/s" + std::to_string(s) + "/a", "GO", rate);
      AddClip(folder + "/s" + std::to_string(s) + "/b", "NO GO", rate);
    }
  }

  static std::string Recipe(const std::string &options) {
    return R"("$egs"/custom/run.sh --nj 1 --work work )" + options;
  }

  // The distinct values in a column of each set's table.
  std::string Sets(const std::string &table, int column) const {
    return Output("for part in train dev test; do cut -d ' ' -f " + std::to_string(column) +
                  " work/data/$part/" + table + " | sort -u | xargs; done");
  }
};

TEST_F(CustomRecipe, TakesAFolderToACommandThatTranscribesAndOnlyReadsIt) {
  AddSpeakers("Bob's clips", 10, 8000);
  scratch_.Write("Bob's clips/s1/bad.wav", "no audio");
  scratch_.Write("Bob's clips/s1/bad.txt", "GO");
  const std::string list = R"(find "Bob's clips" -printf '%p %s %T@\n')", before = Output(list);
  const std::string run = Recipe(R"(--corpus "Bob's clips")");
  EXPECT_THAT(Output(run + " | tee out"), testing::HasSubstr("test: %WER 0.00"));
  EXPECT_EQ(Output("tail -n 1 out | bash"), "heard\n");
  EXPECT_EQ(Output(list), before);

  EXPECT_EQ(Output("cat work/data/{train,dev,test}/spk2utt | cut -d ' ' -f 1 | sort | xargs"),
            "s1 s10 s2 s3 s4 s5 s6 s7 s8 s9\n");
  EXPECT_EQ(Output("wc -l <work/data/train/text"), "16\n");
  EXPECT_THAT(scratch_.Read("work/data/imported/corpus/dropped"), testing::HasSubstr("bad.wav"));
  EXPECT_THAT(scratch_.Read("work/settings/fbank.conf"), testing::HasSubstr("frequency=8000\n"));
  EXPECT_EQ(Output("wc -l <work/data/lang/tokens.txt"), "5\n");
  EXPECT_EQ(Output(run + " 2>&1 | grep -c 'Stage .:' || true"), "0\n");
}

TEST_F(CustomRecipe, KeepsRecordingsWholeWhereSpeakersAreFew) {
  std::string table = "audio,start,end,speaker,text\n";
  for (int r = 0; r < 6; ++r) {
    const std::string name = "r" + std::to_string(r);
    AddClip(name, "");
    table += name + ".wav,0,0.25,ann,GO\n" + name + ".wav,0.25,-1,bob,NO\n";
  }
  scratch_.Write("list.csv", table);
  Output(Recipe("--corpus list.csv --stop-stage 1"));
  EXPECT_THAT(Sets("segments", 2), testing::MatchesRegex("r. r. r. r.\nr.\nr.\n"));
  EXPECT_EQ(Output("cat work/data/{train,dev,test}/wav.scp | sort -u | wc -l"), "6\n");
  EXPECT_EQ(Sets("utt2dur", 2), "0.25\n0.25\n0.25\n");
}

TEST_F(CustomRecipe, SparesOneOfFewSpeakersForTestButNoneForDev) {
  AddSpeakers("clips", 5);
  Output(Recipe("--corpus clips --stop-stage 1"));
  EXPECT_THAT(Sets("utt2spk", 2), testing::MatchesRegex("s. s. s. s.\ns.\ns.\n"));
  EXPECT_EQ(Output("cat work/data/{dev,test}/text | wc -l"), "3\n");
}

TEST_F(CustomRecipe, TakesTheUsersSetsAndNeverTrainsOnTheirAudio) {
  AddSpeakers("clips", 4);
  Output(
      Recipe("--corpus clips --speaker-pattern '/(s.)/[ab]' --test clips/s4 --dev-speakers s2 "
             "--stop-stage 1"));
  EXPECT_EQ(Sets("utt2spk", 2), "s1 s3\ns2\ns4\n");
}

TEST_F(CustomRecipe, TakesOptionsOfImportAndTrainingDirectlyAndThoseWinOverAFile) {
  std::string table = "Clip #,Said\n";
  for (const std::string id : {"1", "2", "3", "4", "5"}) {
    AddClip(id, "");
    table += id + ".wav,GO\n";
  }
  scratch_.Write("list.csv", table);
  scratch_.Write("mine.conf", "--num-epochs=7\n# run.sh: --seed=4\n");
  const std::string run =
      Recipe("--corpus list.csv --columns 'audio=Clip #,text=Said' --config mine.conf --causal ");
  const std::string options = " >/dev/null && tail -n 5 work/exp/mine/final.safetensors | xargs";
  EXPECT_EQ(Output(run + "--num-epochs 3 --size=tiny" + options),
            "--num-epochs=7 --num-epochs=3 --size=tiny --causal=true --seed=4\n");
  EXPECT_THAT(Output(run + "--num-epochs 2 --size=tiny" + options),
              testing::HasSubstr("--num-epochs=2"));
  Output(run + "--num-epochs 2 --size=tiny --num-threads 1");
  EXPECT_EQ(Output("ls work/exp | xargs"), "mine mine.old.1\n");
  ExpectOneLineError(run + "--num-epochs many", "--num-epochs must be a whole number");
}

TEST_F(CustomRecipe, ShowsAndKeepsTheTrainingLogUpToTheTrainersLastWords) {
  AddSpeakers("clips", 5);
  WriteProgram("build/bin/asr-train", R"(
    [ ! -e started ] || { echo resumed >&2; exec touch "$5/final.safetensors"; }
    trap 'sleep 0.2; echo saved >&2; exit 1' TERM
    echo step >&2; touch started
    while :; do sleep 0.05 & wait; done)");
  const std::string run = Recipe("--corpus clips --stop-stage 4");
  EXPECT_THAT(Output(run + " 2>&1 & until [ -e started ] || ! kill -0 $!; do sleep 0.05; done; " +
                     "kill $!; ! wait $!"),
              testing::EndsWith("step\nsaved\n"));
  Output(run);
  EXPECT_EQ(scratch_.Read("work/exp/auto/log/train.log"), "step\nsaved\nresumed\n");
}

TEST_F(CustomRecipe, TrainsAgainOnlyIfTheSoundsOrTheirTimesChange) {
  for (const std::string id : {"1", "2", "3", "4", "5"}) AddClip("mine/" + id, "");
  Output(R"(cd mine && for i in 1 2 3 4 5; do
              echo $i mine/$i.wav >>wav.scp; echo u$i $i 0 0.25 >>segments; echo u$i GO >>text
            done)");
  const std::string run = Recipe("--corpus mine --work 'take #1'");
  const std::string count_runs = "; " + run + " >/dev/null && ls take*/exp | wc -l";
  EXPECT_EQ(Output("true" + count_runs), "1\n");
  EXPECT_THAT(Output("cat take*/data/dev/wav.scp"), testing::HasSubstr(" /"));
  EXPECT_THAT(Output("head -n 1 take*/settings/auto.all.conf"), testing::HasSubstr("take \\x231/"));
  EXPECT_EQ(Output("touch -d 2001-01-01 mine/*" + count_runs), "1\n");
  EXPECT_EQ(Output("sed -i 's/0 0.25/0.25 0.5/' mine/segments" + count_runs), "2\n");
  for (const std::string id : {"1", "2", "3", "4", "5"})
    scratch_.Write("mine/" + id + ".wav", WavBytes(Tone(880, 8000)));
  EXPECT_EQ(Output("true" + count_runs), "3\n");
}

TEST_F(CustomRecipe, NoticesChangesOutsideAManifestAndNamesTheUtterance) {
  std::string manifest;
  for (const std::string id : {"1", "2", "3", "4", "5"}) {
    AddClip("clips/" + id, "GO");
    manifest += R"({"audio_filepath": "clips/)" + id + R"(.wav", "text_filepath": "clips/)" + id +
                ".txt\"}\n";
  }
  scratch_.Write("list.json", manifest);
  const std::string run = Recipe("--corpus list.json --stop-stage 4 2>&1");
  EXPECT_THAT(Output("(" + run + ") >log && " + run), testing::HasSubstr("Stage 1 is up to date"));
  const std::string id = scratch_.Read("work/data/train/text").substr(0, 1);
  scratch_.Write("clips/" + id + ".wav", WavBytes(Tone(880, 8000)));
  EXPECT_THAT(Output(run), testing::ContainsRegex("audio of '" + id + "'.*Stage 4: Train"));
  scratch_.Write("clips/" + id + ".txt", "NO");
  EXPECT_THAT(Output("(" + run + ") >log && cat work/data/train/text"),
              testing::StartsWith(id + " NO\n"));
}

TEST_F(CustomRecipe, StopsAndChangesNothingWhenADiskIsMissing) {
  AddSpeakers("clips", 5);
  const std::string run = Recipe("--corpus clips --stop-stage 1");
  const std::string sums = "find work/data -type f -exec cksum {} + | sort";
  const std::string before = Output(run + " && rm clips/s3/* && " + sums);
  EXPECT_THAT(Run(run).err, testing::HasSubstr("clips/s3 had audio, and is now empty"));
  EXPECT_EQ(Output(sums), before);
  EXPECT_EQ(Output("rmdir clips/s3 && " + run + " && wc -l <work/data/imported/corpus/text"),
            "8\n");
}

TEST_F(CustomRecipe, LeavesOutAudioThatWasDeletedElsewhereButNotAWholeFolderUnasked) {
  AddSpeakers("clips", 4);
  Output("import-data clips mine");
  const std::string run = Recipe("--corpus mine --stop-stage 1 ");
  const std::string count = "&& cat work/data/{train,dev,test}/text | wc -l";
  const std::string file =
      Output(run + "&& sed -n '1s/.* //p' work/data/train/wav.scp | tr -d '\\n'");
  EXPECT_EQ(Output("rm " + file + " && " + run + count), "7\n");
  EXPECT_THAT(Run("rm -r $(dirname " + file + "); " + run).err, testing::HasSubstr("disk mounted"));
  EXPECT_EQ(Output("true" + count), "7\n");
}

TEST_F(CustomRecipe, RunsNoCommandOfTheCorpusUnasked) {
  AddClip("a", "");
  Output(
      "mkdir mine; for i in 1 2 3 4 5; do echo $i GO >>mine/text\n"
      "echo \"$i touch ran.$i; cat a.wav |\" >>mine/wav.scp; done");
  const std::string run = Recipe("--corpus mine --stop-stage 4 ");
  EXPECT_THAT(Run(run).err,
              testing::HasSubstr("mine/wav.scp:1: '1' is a command: touch ran.1; cat"));
  EXPECT_EQ(Output("echo ran.*"), "ran.*\n");
  Output(run + "--allow-pipes && rm ran.*");
  EXPECT_THAT(Run(run + "--stage 4").err, testing::HasSubstr("give --allow-pipes"));
}

TEST_F(CustomRecipe, TakesTheEncodingAndLanguageOfTheCorpus) {
  for (const std::string id : {"1", "2", "3", "4", "5"}) AddClip("clips/" + id, "I\xdeIK.");
  const std::string options = " --encoding windows-1254 --language tr --stop-stage 1";
  Output(Recipe("--corpus clips" + options));
  EXPECT_THAT(scratch_.Read("work/data/test/text"), testing::EndsWith(" ışık\n"));
  Output(
      "mkdir mine && for i in 1 2 3 4 5; do echo $i clips/$i.wav >>mine/wav.scp\n"
      "echo $i $(cat clips/$i.txt) >>mine/text; done; " +
      Recipe("--corpus mine --work other" + options));
  EXPECT_THAT(scratch_.Read("other/data/test/text"), testing::EndsWith(" ışık\n"));
}

TEST_F(CustomRecipe, KeepsTheSetsOfAWorkFolderThatHasNoHistory) {
  AddSpeakers("clips", 5);
  const std::string run = Recipe("--corpus clips --stop-stage 1");
  Output(run + " --test-speakers s2 && rm work/split_history");
  AddSpeakers("clips", 6);
  EXPECT_THAT(Output(run + " && cut -d ' ' -f 1 work/data/test/spk2utt"), "s2\n");
}

TEST_F(CustomRecipe, MakesProsePlainAndScoresUnspacedScriptsByCharacter) {
  std::string text;
  for (const std::string id : {"1", "2", "3", "4", "5"}) {
    AddClip("clips/" + id, "");
    text += id + " 你好，\"A" + id + "\"。\r\n";
  }
  scratch_.Write("clips/text", text);
  EXPECT_THAT(
      Output(Recipe("--corpus clips --text keep --stop-stage 1") + " && cat work/data/dev/text"),
      testing::EndsWith("\"。\n"));
  Output("sed -i 's/你好/你好世界/' clips/text");
  EXPECT_THAT(Output(Recipe("--corpus clips")),
              testing::ContainsRegex("test: %CER 0.00.*test with the language model: %CER 0.00"));
  EXPECT_THAT(scratch_.Read("work/exp/auto/lm/tuning"), testing::HasSubstr("errors CER\n"));
  EXPECT_THAT(scratch_.Read("work/data/dev/text"), testing::MatchesRegex(". 你好世界 a.\n"));
}

TEST_F(CustomRecipe, FineTuningKeepsAModelsTokensIfTheySpellTheTextInSomeCase) {
  for (const std::string id : {"1", "2", "3", "4", "5"}) AddClip("clips/" + id, "SIX FOUR");
  const std::string digits = DataPath("digits");
  Output("cp -r '" + digits + "' d && cd d && for id in a b c; do echo $id $PWD/$id.wav; done " +
         R"(>wav.scp && printf '%s six\n' a b c >text && cd .. && mv build/bin/asr-train stub &&
         asr-train --max-steps=1 --num-threads=1 d d d first && mv stub build/bin/asr-train)");
  const std::string run = Recipe("--corpus clips --init first/final.safetensors --stop-stage 4");
  Output(run + " && cmp work/data/lang/bpe.model d/bpe.model");
  EXPECT_EQ(scratch_.Read("work/data/lang/tokens.txt"), scratch_.Read("d/tokens.txt"));
  EXPECT_THAT(scratch_.Read("work/data/test/text"), testing::EndsWith(" six four\n"));
  EXPECT_THAT(scratch_.Read("work/exp/fine-tune/final.safetensors"),
              testing::StartsWith("--init="));

  Output("for file in clips/*.txt; do echo да >$file; done; " + run);
  EXPECT_THAT(scratch_.Read("work/data/lang/tokens.txt"), testing::HasSubstr("да"));
}

TEST_F(CustomRecipe, RefusesWhatWouldWriteAmongTheUsersFiles) {
  scratch_.Write("work/data/train/text", "mine\n");
  scratch_.Write("work/data/imported/text", "too\n");
  scratch_.Write("tuned/exp/fine-tune/final.safetensors", "");
  AddSpeakers("clips", 1);
  ExpectOneLineError(
      Recipe("--corpus clips --work tuned --init tuned/exp/fine-tune/final.safetensors"),
      "which this run writes");
  ExpectOneLineError(Recipe("--corpus clips --dev clips/s1 --test clips/s1"), "must differ");
  ExpectOneLineError(Recipe("--corpus work/data/train"), "which the recipe writes");
  ExpectOneLineError(Recipe("--corpus clips"), "is not from this recipe");
  ExpectOneLineError(Recipe("--corpus clips --work clips/work"), "only to be read");
  ExpectOneLineError(Recipe("--corpus absent"), "no file or folder");
  EXPECT_EQ(Output("find work -type f | sort -r | xargs cat"), "mine\ntoo\n");
  EXPECT_THAT(Run(Recipe("--corpus clips --work other")).err,
              testing::HasSubstr("Too few utterances"));
}

}  // namespace
}  // namespace jebena
