# shellcheck shell=bash disable=SC2034,SC2154 # The variables are shared with run.sh.
# Reads run.sh's options, checks them before anything is written, and makes their paths absolute.

# These go to import-data and to asr-train as they are.
import_names=(columns transcripts tiers audio_dir skip_bad_rows)
train_names=(num_epochs max_steps size encoder objective causal batch_seconds base_lr seed noise
  reverb freeze lora_rank device num_threads max_memory)
for name in "${import_names[@]}" "${train_names[@]}"; do printf -v "$name" ''; done
dev='' test='' dev_speakers='' test_speakers='' speaker_pattern='' import_config='' init='' config=''
teacher='' segment=auto min_score='' text=auto sample_rate=auto token_type=auto vocab_size=auto lm_order=auto
commands=false false_alarm_audio='' phones=adapted
encoding='' language='' allow_pipes=false missing_folders_are_gone=false
usage="Trains and tests a recogniser on your own speech, with settings that follow from the data.
Usage: $0 --corpus X [options]
Stages: 1 data directories, 2 settings, 3 tokens, 4 training, 5 decoding and scoring, 6 decoding with
a word language model.
  --corpus X               A data directory, a folder of audio and text, or a manifest. It is only read.
  --work DIR               Where everything is written ($work).
  --init MODEL             Fine-tune this model, and compare the result with it.
  --teacher MODEL          Learn from this model. It, or else that of --init, labels recordings that
                           have no transcript, and cuts long ones into utterances.
  --commands               Make a recogniser of spoken commands, which gives nothing for other speech.
  --lm-text FILE           More text, a sentence on each line, for the language model of stage 6.
  --lexicon FILE           A pronunciation dictionary, whose phones become the tokens.
  --phones MODE            given takes them as they are; adapted drops stress and marks the edges of
                           words ($phones).
The corpus:
  --columns LIST           A manifest's headers, if unusual, as in audio=Clip,text=Words.
  --transcripts ENDING     In a folder, read only files with this ending, such as .srt.
  --tiers LIST             The tiers of TextGrids to read.
  --audio-dir DIR          Where the audio is, if not with its transcripts.
  --skip-bad-rows          Leave out a manifest's faulty rows and missing files, and do not stop.
  --import-config FILE     Other options of import-data.
  --speaker-pattern REGEX  Its first group, matched in an audio file's path, names the speaker.
  --encoding NAME          Of the corpus's text, where no byte-order mark gives it (UTF-8).
  --language CODE          Whose rules of letter case apply, such as tr.
  --text MODE              plain removes punctuation and capitals, keep changes nothing, and auto is
                           plain for prose ($text).
  --segment MODE           What that model cuts: all transcribed recordings, none, or with auto, those
                           that are long or have subtitles. With none it labels nothing ($segment).
  --min-score P            The least confidence of the labels that are kept (that of asr-segment).
  --allow-pipes            Run the commands that the corpus gives in place of audio files.
  --missing-folders-are-gone  Leave out audio whose folder is missing or empty, and do not stop.
Dev and test:
  --dev X                  A dev set, in any form that --corpus takes (split off the corpus).
  --test X                 Likewise, a test set.
  --dev-speakers LIST      Or the corpus's speakers that form the dev set, between commas.
  --test-speakers LIST     Likewise, the test set.
  --false-alarm-audio LIST  With --commands, folders or files of noise or other speech to test on.
Training, where the defaults follow from the corpus:
  --num-epochs N           Passes over the training data.
  --max-steps N            Stop after this step.
  --size SIZE              tiny, compact, small, medium or large.
  --encoder NAME           zipformer or conformer.
  --objective LIST         pruned-transducer, mmi, cr-mmi, ctc or cr-ctc, or several between commas.
  --causal                 Train a model that can stream.
  --batch-seconds S        Audio in one batch.
  --base-lr RATE           The learning rate before warm-up and decay.
  --seed N                 Decides the initial weights, the batches and the augmentation.
  --noise LIST             Folders or files of noise to mix in.
  --reverb LIST            Impulse responses of rooms, or the word synthetic.
  --freeze LIST            With --init, parts to leave as they are, such as encoder.
  --lora-rank N            With --init, train low-rank adapters in place of the weights.
  --device NAME            To train on: cpu, cuda or cuda:N.
  --num-threads N          CPU threads for training.
  --max-memory SIZE        The most that training takes on its device, such as 2G.
  --sample-rate HZ         Of the features.
  --token-type TYPE        bpe, unigram, char or word.
  --vocab-size N           Tokens, the special ones included.
  --config FILE            Any options of asr-train; those above override them. It names the experiment
                           (conf/auto.conf; with --init, fine-tune.conf; with --commands, commands.conf).
Decoding:
  --decode-config FILE     Options of asr-decode ($decode_config).
  --lm-order N             Of the language model of stage 6; 0 for none ($lm_order).
Running:
  --stage N                The first stage to consider ($stage).
  --stop-stage N           The last ($stop_stage).
  --nj N                   Parallel jobs ($nj).
  --cmd CMD                A job runner: run_jobs.sh, slurm_jobs.sh or one of Kaldi's ($cmd).
  --train-cmd CMD          The runner for training (that of --cmd).
  --num-ranks N            Processes that train together, one for each GPU ($num_ranks)."
command_line=("$@")
parse_options "$usage" 0 "$@"
[[ -z $config ]] || parse_recipe_options "$usage" "$@"

[[ -n $corpus ]] || die "--corpus must name a data directory, a folder or a manifest. See --help."
require_boolean commands
if [[ -n $init ]]; then config=${config:-$recipe/conf/fine-tune.conf}; fi
if $commands; then config=${config:-$recipe/conf/commands.conf}; fi
config=${config:-$recipe/conf/auto.conf}
set_up_run

for name in corpus dev test init teacher import_config audio_dir lm_text lexicon; do
  [[ -n ${!name} ]] || continue
  [[ -f ${!name} || -d ${!name} ]] ||
    die "--${name//_/-} names ${!name}, which is no file or folder."
  # A manifest's relative paths start beside it, even if it is a link.
  printf -v "$name" %s "$(realpath -s -- "${!name}")"
done
IFS=, read -ra alarm_sources <<<"$false_alarm_audio"
for number in "${!alarm_sources[@]}"; do
  [[ -e ${alarm_sources[number]} ]] ||
    die "--false-alarm-audio names ${alarm_sources[number]}, which is no file or folder."
  alarm_sources[number]=$(realpath -s -- "${alarm_sources[number]}")
done
[[ -z $false_alarm_audio ]] || $commands || die "--false-alarm-audio needs --commands."
if $commands && [[ -n $lm_text$lexicon ]]; then
  die "--commands searches a list of phrases, and takes no --lm-text or --lexicon."
fi
[[ -z $lexicon || (-z $init && $token_type$vocab_size == autoauto) ]] ||
  die "--lexicon decides the tokens, so it cannot go with --init, --token-type or --vocab-size."
[[ -z $lm_text$lexicon || $lm_order != 0 ]] || die "--lm-text and --lexicon need a language model, not --lm-order 0."
for name in corpus dev test; do
  [[ -n ${!name} ]] || continue
  path=$(realpath -- "${!name}")
  [[ $work/ != "$path"/* ]] ||
    die "--work $work is within --$name, which is only to be read. Choose another folder."
  for output in data exp settings stages; do
    [[ $path/ != "$work/$output"/* ]] ||
      die "--$name is within $work/$output, which the recipe writes. Choose another --work."
  done
done
require_outside_exp init
require_outside_exp teacher
[[ -z $dev || $dev != "$test" ]] || die "--dev and --test must differ, since settings are tuned on dev."

[[ -z $dev || -z $dev_speakers ]] || die "Give --dev or --dev-speakers, not both."
[[ -z $test || -z $test_speakers ]] || die "Give --test or --test-speakers, not both."
[[ $text =~ ^(auto|plain|keep)$ ]] || die "--text must be auto, plain or keep, not '$text'."
[[ $segment =~ ^(auto|all|none)$ ]] || die "--segment must be auto, all or none, not '$segment'."
labeller=${teacher:-$init}
[[ $segment != all || -n $labeller ]] || die "--segment all needs a model: give --teacher or --init."
[[ $segment != none ]] || labeller=
[[ -z $lora_rank || -n $init ]] || die "--lora-rank needs a model to adapt: give --init."
[[ $token_type =~ ^(auto|bpe|unigram|char|word)$ ]] ||
  die "--token-type must be auto, bpe, unigram, char or word, not '$token_type'."
[[ $sample_rate == auto ]] || require_integer sample_rate 4000
[[ $sample_rate == auto || -z $init ]] ||
  die "--sample-rate cannot go with --init, whose model has one."
[[ $vocab_size == auto ]] || require_integer vocab_size 1
[[ $lm_order == auto ]] || require_integer lm_order 0
require_boolean allow_pipes
require_boolean missing_folders_are_gone
# The tools know which names there are.
quietly cat-text ${encoding:+"--encoding=$encoding"} /dev/null
[[ -z $language ]] || quietly normalize-text "--language=$language" - - </dev/null
[[ -z $import_config ]] || require_config "$import_config"
require_files ${init:+"$init"} ${teacher:+"$teacher"} ${import_config:+"$import_config"} \
  ${lm_text:+"$lm_text"} ${lexicon:+"$lexicon"}
[[ -z $num_epochs ]] || require_integer num_epochs 1
for name in max_steps seed num_threads lora_rank; do
  [[ -z ${!name} ]] || require_integer "$name" 0
done
for name in causal skip_bad_rows; do [[ -z ${!name} ]] || require_boolean "$name"; done

import_options=() train_options=()
for name in "${import_names[@]}"; do
  [[ -z ${!name} ]] || import_options+=("--${name//_/-}=${!name}")
done
for name in "${train_names[@]}"; do
  [[ -z ${!name} ]] || train_options+=("$(option_line "${name//_/-}" "${!name}")")
done
