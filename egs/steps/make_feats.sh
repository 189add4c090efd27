#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/common.sh"

fbank_config=
delta_order=0
delta_window=2
compress=false
usage="Stores filterbank features, without dither, in DATA_DIR/feats. Writes feats.scp, feats.conf
(the settings, from which a model reproduces the features) and feats.cksum beside them.
A clip shorter than one frame gets an empty matrix.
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
require_tools combine-data-dirs extract-segments compute-fbank-feats add-deltas copy-feats

# Read first, since the file may be one of those about to be removed.
fbank_options=$(config_lines "${fbank_config:-/dev/null}" | sed -e '/^--dither=/d' -e '/^--delta-/d')
feats=$data/feats
rm -rf -- "$feats" "$data"/{feats.{scp,conf,cksum},cmvn.scp,vad.scp,utt2num_frames}
mkdir -- "$feats"
trap '[[ -e $data/feats.scp ]] || rm -rf -- "$feats" "$data"/feats.{conf,cksum}' EXIT
printf '%s\n' ${fbank_options:+"$fbank_options"} --dither=0 >"$feats/fbank.conf"
delta_options=("--delta-order=$delta_order" "--delta-window=$delta_window")

# A copy that is checked, and is plain enough for awk however the files were saved.
tables=$feats/tables
combine-data-dirs "$data" "$tables"
mix=--mix-channels
if [[ -e $tables/reco2file_and_channel ]]; then
  # extract-segments does not read that file, so it must refuse to guess at a side of a call.
  mix=--mix-channels=false
  [[ -e $tables/segments ]] || awk '{ print $1, $1, 0, -1 }' "$tables/wav.scp" >"$tables/segments"
fi
if [[ -e $tables/segments ]]; then
  listing=$tables/segments recording_field=2 audio=ark:-
  cut_audio=(extract-segments --min-segment-length=0 "$mix" "scp:$tables/wav.scp" "$feats/JOB.list"
    ark:- '|')
else
  listing=$tables/wav.scp recording_field=1 audio=scp:$feats/JOB.list
  cut_audio=()
fi

# Recordings are dealt out in turn, which spreads the slower perturbed copies evenly. Each is opened
# once, since its segments stay together.
nj=$(sort -s -k "$recording_field,$recording_field" -- "$listing" |
  feats=$feats awk -v nj="$nj" -v field="$recording_field" '
    $field "" != recording { recording = $field ""; job = n++ % nj + 1 }
    { print > (ENVIRON["feats"] "/" job ".list") }
    END { print (n < nj ? n : nj) }')
compression=()
! $compress || compression=(ark:- '|' copy-feats --compress ark:-)
submit_jobs "$nj" "$data/log/make_feats.JOB.log" "${cut_audio[@]}" \
  compute-fbank-feats "--config=$feats/fbank.conf" --mix-channels \
  "--write-utt2dur=ark,t:$feats/JOB.dur" "$audio" ark:- '|' \
  add-deltas "${delta_options[@]}" ark:- "${compression[@]}" \
  "ark,scp:$feats/feats.JOB.ark,$feats/feats.JOB.scp"

# Prints the ids that begin lines of the given files, but have no features.
ids_without_features() {
  awk '!is_wanted { done[$1]; next } !($1 in done) { print $1 }' "$feats"/feats.*.scp \
    is_wanted=1 "$@"
}

# add-deltas drops empty matrices, but a decoder should still give those clips their line.
short=$(ids_without_features "$feats"/*.dur)
if [[ -n $short ]]; then
  echo '[ ]' >"$feats/empty.mat"
  log "Shorter than one frame: ${short//$'\n'/ }"
  feats=$feats awk '{ print $1, ENVIRON["feats"] "/empty.mat" }' <<<"$short" >"$feats/feats.short.scp"
fi
missing=$(ids_without_features "$listing")
[[ -z $missing ]] ||
  die "The utterance ${missing%%$'\n'*} got no features. See $data/log/make_feats.*.log."
sort -- "$feats"/feats.*.scp >"$feats/all.scp"

{ cat -- "$feats/fbank.conf" && printf '%s\n' "${delta_options[@]}"; } >"$data/feats.conf"
# Later stages learn from this whether the features changed, without reading them again. It follows
# the order of the utterances, which unlike that of the archives is the same for any --nj.
copy-feats "scp:$feats/all.scp" ark:- | cksum >"$data/feats.cksum"
mv -- "$feats/all.scp" "$data/feats.scp"
rm -r -- "$feats"/*.{scp,list,dur} "$feats/fbank.conf" "$tables"
log "Stored the features of $(wc -l <"$data/feats.scp") utterances in $data."
