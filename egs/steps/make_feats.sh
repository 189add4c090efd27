#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/common.sh"

fbank_config=
delta_order=0
delta_window=2
compress=false
usage="Stores filterbank features, without dither, in DATA_DIR/feats. Writes feats.scp, feats.conf
(the settings, from which a model reproduces the features), feats.cksum and utt2stamp (by which
changed audio shows) beside them. A clip shorter than one frame gets an empty matrix. The earlier
features stay until the new ones are whole.
Usage: make_feats.sh [options] DATA_DIR
  --fbank-config FILE  Options of compute-fbank-feats (its defaults).
  --delta-order N      0 for no deltas ($delta_order).
  --delta-window N     Frames on each side ($delta_window).
  --compress BOOL      Store a byte for each value, as copy-feats does ($compress).
  --nj N               Parallel jobs ($nj).
  --cmd CMD            A job runner: run_jobs.sh, slurm_jobs.sh or one of Kaldi's ($cmd)."
parse_options "$usage" 1 "$@"
data=$(realpath -m -- "${arguments[0]}")

require_integer delta_order 0
require_integer delta_window 1
require_boolean compress
require_plain_path "$data"
require_files "$data/wav.scp" ${fbank_config:+"$fbank_config"}
require_tools combine-data-dirs extract-segments compute-fbank-feats add-deltas copy-feats \
  cat-text stamp-audio

fbank_options=$(config_lines "${fbank_config:-/dev/null}" | sed -e '/^--dither=/d' -e '/^--delta-/d')
make_scratch "$data" feats
printf '%s\n' ${fbank_options:+"$fbank_options"} --dither=0 >"$scratch/fbank.conf"
delta_options=("--delta-order=$delta_order" "--delta-window=$delta_window")

# A copy of what describes the audio, which is checked, and is plain enough for awk however the files
# were saved.
tables=$scratch/tables
mkdir -- "$scratch/source"
for table in wav.scp segments reco2file_and_channel; do
  [[ ! -e $data/$table && ! -L $data/$table ]] || ln -s -- "$data/$table" "$scratch/source"
done
messages=$(combine-data-dirs "$scratch/source" "$tables" 2>&1) ||
  die "${messages//"$scratch/source"/"$data"}"
# Before the audio is read, so that a change meanwhile shows later.
interruptible stamp-audio "$data" "$scratch/utt2stamp"
mix=--mix-channels
if [[ -e $tables/reco2file_and_channel ]]; then
  # extract-segments does not read that file, so it must refuse to guess at a side of a call.
  mix=--mix-channels=false
  [[ -e $tables/segments ]] || awk '{ print $1, $1, 0, -1 }' "$tables/wav.scp" >"$tables/segments"
fi
# Recordings are dealt out to the jobs in turn.
if [[ -e $tables/segments ]]; then
  listing=$tables/segments audio=(ark:-)
  cut_audio=(extract-segments --min-segment-length=0 "$mix" "scp:$tables/wav.scp" "$scratch/JOB.list"
    ark:- '|')
  # Each is opened once, since its segments stay together.
  nj=$(sort -s -k 2,2 -- "$listing" | scratch=$scratch awk -v nj="$nj" '
    $2 "" != recording { recording = $2 ""; job = n++ % nj + 1 }
    { print > (ENVIRON["scratch"] "/" job ".list") }
    END { print (n < nj ? n : nj) }')
else
  listing=$tables/wav.scp audio=("--speed-map=ark:$scratch/JOB.speeds" "scp:$scratch/JOB.list")
  cut_audio=()
  nj=$(scratch=$scratch awk -v nj="$nj" -f "$egs/steps/deal_recordings.awk" <"$listing")
fi

filters=()
((delta_order == 0)) || filters+=(ark:- '|' add-deltas "${delta_options[@]}" ark:-)
! $compress || filters+=(ark:- '|' copy-feats --compress ark:-)
submit_jobs "$nj" "$data/log/make_feats.JOB.log" "${cut_audio[@]}" \
  compute-fbank-feats "--config=$scratch/fbank.conf" --mix-channels \
  "--write-utt2dur=ark,t:$scratch/JOB.dur" "${audio[@]}" "${filters[@]}" \
  "ark,scp:$scratch/feats.JOB.ark,$scratch/feats.JOB.scp"

# Prints the ids that begin lines of the given files, but have no features.
ids_without_features() {
  awk '!is_wanted { done[$1]; next } !($1 in done) { print $1 }' "$scratch"/feats.*.scp \
    is_wanted=1 "$@"
}

# add-deltas drops empty matrices, but a decoder should still give those clips their line.
dropped=$(ids_without_features "$scratch"/*.dur)
if [[ -n $dropped ]]; then
  echo '[ ]' >"$scratch/empty.mat"
  scratch=$scratch awk '{ print $1, ENVIRON["scratch"] "/empty.mat" }' <<<"$dropped" \
    >"$scratch/feats.short.scp"
fi
missing=$(ids_without_features "$listing")
[[ -z $missing ]] ||
  die "The utterance ${missing%%$'\n'*} got no features. See $data/log/make_feats.*.log."
sort -- "$scratch"/feats.*.scp >"$scratch/all.scp"

{ cat -- "$scratch/fbank.conf" && printf '%s\n' "${delta_options[@]}"; } >"$scratch/feats.conf"
# Later stages learn from this whether the features changed, without reading them again. It follows
# the order of the utterances, which unlike that of the archives is the same for any --nj.
sum_features() {
  copy-feats "--write-num-frames=ark,t:$scratch/utt2num_frames" "scp:$scratch/all.scp" ark:- |
    cksum >"$scratch/feats.cksum"
}
interruptible sum_features
short=$(awk '$2 == 0 { printf " %s", $1 }' <"$scratch/utt2num_frames")
[[ -z $short ]] || log "Shorter than one frame:$short"
results=(feats.scp utt2stamp feats.conf feats.cksum)
[[ ! -e $data/utt2num_frames ]] || results+=(utt2num_frames)

# Archives are named feats.JOB.ark, and then feats.JOB.2.ark and so on. No name comes to hold other
# bytes, since the offsets in a subset's feats.scp would then lead to other utterances.
feats=$data/feats
mkdir -p -- "$feats"
version=0 old_archives=()
for file in "$feats"/feats.*.ark; do
  [[ ${file##*/} =~ ^feats\.[0-9]+(\.([1-9][0-9]{0,8}))?\.ark$ ]] || continue
  ((version > ${BASH_REMATCH[2]:-1})) || version=${BASH_REMATCH[2]:-1}
  # Only this script writes a feats.cksum. Without one, the archives are the user's.
  [[ ! -e $data/feats.cksum ]] || old_archives+=("$file")
done
suffix_of() { if (($1 > 1)); then echo ".$1.ark"; else echo .ark; fi; }
suffix=$(suffix_of "$version")
for ((job = 1; job <= nj; job++)); do
  cmp -s -- "$scratch/feats.$job.ark" "$feats/feats.$job$suffix" || break
done
((job > nj)) || suffix=$(suffix_of $((version + 1)))
from=$scratch to=$feats awk -v suffix="$suffix" '{
  name = substr($0, length($1) + length(ENVIRON["from"]) + 2)
  sub(/\.ark/, suffix, name)
  print $1, ENVIRON["to"] name
}' "$scratch/all.scp" >"$scratch/feats.scp"

# What was made from other features would now be wrong.
outdated=()
if ! cmp -s -- "$scratch/feats.cksum" "$data/feats.cksum"; then
  [[ ! -e $data/cmvn.scp ]] || outdated=(cmvn.scp)
  if [[ ! -e $data/feats.cksum ]]; then
    back_up "$data" "${results[@]}" "${outdated[@]}"
  else
    back_up "$data" "${outdated[@]}"
  fi
  [[ ! -e $data/vad.scp ]] || log "WARNING: $data/vad.scp is older than the features."
fi

trap '' INT TERM HUP QUIT
[[ -z $dropped ]] || replace_all "$feats" "$scratch/empty.mat"
for ((job = 1; job <= nj; job++)); do
  ((${#old_archives[@]} == 0)) || chmod --reference="${old_archives[0]}" -- "$scratch/feats.$job.ark"
  mv -f -- "$scratch/feats.$job.ark" "$feats/feats.$job$suffix"
done
replace_all "$data" "${results[@]/#/"$scratch/"}"
for file in "${outdated[@]}"; do rm -- "$data/$file"; done
for file in "${old_archives[@]}"; do
  grep -q -F -e " $file:" -- "$data/feats.scp" || rm -- "$file"
done
log "Stored the features of $(wc -l <"$data/feats.scp") utterances in $data."
