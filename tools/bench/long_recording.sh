#!/usr/bin/env bash
# Joins the clips of a data directory into recordings of 7 and 60 minutes, and prints for each the
# WER, the words that lie over 0.2 s outside their clip, and the time and peak memory taken.
# Usage: tools/bench/long_recording.sh MODEL DATA_DIR WORK_DIR [OPTION OF asr-transcribe...]
# The clips must be 16 kHz mono. They are shuffled, and parted by 0.3 to 1.5 s of silence, with 5 s
# before the first. The tools must be on the PATH. WORK_DIR takes about 150 MB.
set -euo pipefail

if (($# < 3)); then
  sed -n '2,6s/^# //p' "$0" >&2
  exit 1
fi
model=$1 data=$2 work=$3
shift 3
readonly bytes_per_second=32000 wav_header_bytes=44

write_raw_clips() {
  local id
  awk '{ print $1, $1, 0, -1 }' "$data/wav.scp" >"$work/segments"
  awk -v work="$work" '{ print $1, work "/clips/" $1 ".wav" }' "$data/wav.scp" >"$work/wav.scp"
  extract-segments "scp:$data/wav.scp" "$work/segments" "scp:$work/wav.scp"
  while read -r id _; do
    tail -c "+$((wav_header_bytes + 1))" "$work/clips/$id.wav" >"$work/clips/$id.raw"
    echo "$id $(stat -c %s "$work/clips/$id.raw")"
  done <"$work/wav.scp" >"$work/sizes"
}

# Prints whole rounds of the clips, for at least $1 minutes: id, bytes of pause before, start, end.
plan() {
  awk -v least="$((60 * $1))" -v rate=$bytes_per_second '
    { ids[NR] = $1; size[$1] = $2 }
    END {
      for (srand(1); time < least;) {
        for (left = NR; left > 0; --left) {
          i = 1 + int(rand() * left); id = ids[i]; ids[i] = ids[left]; ids[left] = id
          pause = 2 * int((time == 0 ? 5 : 0.3 + 1.2 * rand()) * rate / 2)
          start = time + pause / rate
          time = start + size[id] / rate
          printf "%s %d %.3f %.3f\n", id, pause, start, time
        }
      }
    }' "$work/sizes"
}

# A word counts for the clip that is nearest to it, so one at the wrong time is an error.
score() {
  awk -v work="$work" '
    FNR == 1 { ++file }
    file == 1 { id = $1; $1 = ""; text[id] = $0 }
    file == 2 { start[++count] = $3; end[count] = $4; print count text[$1] >(work "/ref") }
    file == 3 {
      clip += clip == 0
      while (clip < count && $3 > (end[clip] + start[clip + 1]) / 2) ++clip
      words[clip] = words[clip] " " $5
      strays += $3 < start[clip] - 0.2 || $3 + $4 > end[clip] + 0.2
      ++total
    }
    END {
      for (i = 1; i <= count; ++i) print i words[i] >(work "/hyp")
      printf "%.1f minutes: %d of %d words stray\n", end[count] / 60, strays, total
    }' "$data/text" "$work/plan" "$work/ctm"
  compute-wer --normalize "ark:$work/ref" "ark:$work/hyp" | grep -m 1 WER
}

mkdir -p "$work/clips"
write_raw_clips
asr-decode --features=audio "$@" "$model" "$data" "$work/alone.hyp"
echo "The clips alone:"
compute-wer --normalize "ark:$data/text" "ark:$work/alone.hyp" | grep -m 1 WER
for minutes in 7 60; do
  plan "$minutes" >"$work/plan"
  while read -r id pause _; do
    head -c "$pause" /dev/zero && cat "$work/clips/$id.raw"
  done <"$work/plan" >"$work/joined.raw"
  env time -f "%e s, %M kB at most" -o "$work/time" asr-transcribe --format=ctm \
    --raw-sample-rate=16000 "$@" "$model" "$work/joined.raw" >"$work/ctm"
  score
  cat "$work/time"
done
