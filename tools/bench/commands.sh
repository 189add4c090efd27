#!/usr/bin/env bash
# Measures missed commands against false alarms, at several values of --min-confidence.
# Usage: tools/bench/commands.sh [OPTION OF asr-transcribe...] MODEL PHRASES WORK_DIR COMMANDS OTHER...
# COMMANDS is a data directory of clips, each with one of the PHRASES. They
# are decoded alone, and in runs of four with 0.2 to 2 s of silence between. A miss is a word that is
# deleted or replaced. Each OTHER is a data directory of sound in which any command is a false alarm.
# The variable LEVELS may list other confidences. The tools must be on the PATH.
set -euo pipefail

options=()
while [[ ${1-} == --* ]]; do
  options+=("$1")
  shift
done
if (($# < 5)); then
  sed -n '2,7s/^# //p' "$0" >&2
  exit 1
fi
model=$1 phrases=$2 work=$3 commands=$4
shift 4

# From JSON to "ID CONFIDENCE WORDS" for each sentence, with its least confidence.
sentences() {
  awk -F '"' '/"confidence"/ {
    id = $4
    least = 1
    for (i = 1; i < NF; ++i) {
      if ($i == "text" && $(i + 1) == ":") text = $(i + 2)
      if ($i == "confidence" && substr($(i + 1), 2) + 0 < least) least = substr($(i + 1), 2) + 0
    }
    print id, least, text
  }'
}

decode() {
  asr-decode --graph="$work/graph" --features=audio --format=json "${options[@]}" "$model" "$1" - |
    sentences >"$work/$2.found"
}

# Of the sentences in NAME.found that reach a level, against a reference.
print_errors() {
  awk -v level="$2" '
    FILENAME == ARGV[1] { if ($2 >= level) for (i = 3; i <= NF; ++i) words[$1] = words[$1] " " $i }
    FILENAME == ARGV[2] { print $1 words[$1] }' "$work/$1.found" "$3" >"$work/hyp"
  compute-wer --normalize "ark:$3" "ark:$work/hyp" 2>/dev/null |
    awk -v name="$1" '/^%WER/ {
      printf "  %s: WER %.1f%%, %.1f%% of %d words missed\n", name, $2, 100 * ($9 + $11) / $6, $6 }'
}

print_false_alarms() {
  awk -v name="$1" -v level="$2" '
    FILENAME == ARGV[1] { ++num_clips; seconds += $2 }
    FILENAME == ARGV[2] && $2 >= level { ++count; num_fooled += !seen[$1]++ }
    END {
      printf "  %s: %d of %d clips give a command; %d in %.1f minutes, %.0f an hour\n", name,
        num_fooled, num_clips, count, seconds / 60, 3600 * count / seconds
    }' "$work/$1.seconds" "$work/$1.found"
}

mkdir -p -- "$work"
make-graph --phrases="$phrases" "$model" "$work/graph"
decode "$commands" alone
rm -rf -- "$work/runs"
join-utterances "$commands" "$work/runs"
decode "$work/runs" runs
for other in "$@"; do
  decode "$other" "$(basename -- "$other")"
  wav-to-duration "scp:$other/wav.scp" "ark,t:$work/$(basename -- "$other").seconds"
done
for level in ${LEVELS:-0 0.3 0.5 0.7 0.9}; do
  echo "--min-confidence=$level"
  print_errors alone "$level" "$commands/text"
  print_errors runs "$level" "$work/runs/text"
  for other in "$@"; do print_false_alarms "$(basename -- "$other")" "$level"; done
done
