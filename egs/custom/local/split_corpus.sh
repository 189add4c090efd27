#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/common.sh"

# shellcheck disable=SC2034 # They are read by name.
dev='' test='' dev_speakers='' test_speakers=''
usage="Divides a directory from import_corpus.sh into DATA/{train,dev,test}. A set that is not named
takes whole speakers if there are enough, else whole recordings, else utterances.
Usage: split_corpus.sh [options] DIR DATA
  --dev DIR             A set of its own. Audio that DIR shares with it is not trained on.
  --test DIR            Likewise.
  --dev-speakers LIST   Speakers of DIR, between commas or spaces.
  --test-speakers LIST  Likewise."
parse_options "$usage" 2 "$@"
all=${arguments[0]} data=${arguments[1]}

require_tools subset-data-dir
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT

# What is still free, as "UTTERANCE SPEAKER RECORDING SECONDS". A clip with no words counts as no
# time, since it cannot be scored alone.
pool=$scratch/pool
segments=$all/segments
[[ -e $segments ]] || segments=/dev/null
awk 'table == "segments" { recording[$1] = $2 }
  table == "utt2spk" { speaker[$1] = $2 }
  table == "utt2dur" { seconds[$1] = $2 }
  table == "text" {
    print $1, speaker[$1], ($1 in recording ? recording[$1] : $1), (NF > 1 ? seconds[$1] : 0)
  }' table=segments - table=utt2spk <(cat -- "$all/utt2spk") table=utt2dur <(cat -- "$all/utt2dur") \
  table=text <(cat -- "$all/text") <"$segments" >"$pool"

# take FIELD PART: moves the utterances whose FIELD is on standard input to the list of PART.
take() {
  list=$scratch/$2 awk -v field="$1" '
    !is_pool { wanted[$1]; next }
    $field in wanted { print $1 > ENVIRON["list"]; next }
    { print }' - is_pool=1 "$pool" >"$pool.new"
  mv -- "$pool.new" "$pool"
}

# Prints "UTTERANCE AUDIO [START END CHANNEL]". Separate folders may use one id for different audio.
identify() {
  if [[ -e $1/segments ]]; then
    awk 'NR == FNR { audio[$1] = substr($0, length($1) + 2); next }
      { print $1, audio[$2], $3 + 0, $4 + 0, $5 }' "$1/wav.scp" "$1/segments"
  else
    cat -- "$1/wav.scp"
  fi
}

take_shared_audio() {
  awk '{ audio = substr($0, length($1) + 2) } NR == FNR { held[audio]; next } audio in held' \
    <(identify "$1") <(identify "$all") | take 1 "$2.shared"
  [[ ! -s $scratch/$2.shared ]] ||
    log "Utterances left out of training, since $2 has them: $(wc -l <"$scratch/$2.shared")."
}

take_speakers() {
  local speaker speakers
  read -ra speakers <<<"${1//,/ }"
  ((${#speakers[@]} > 0)) || die "--$2-speakers names no speaker."
  for speaker in "${speakers[@]}"; do
    grep -qxF -- "$speaker" <(cut -d ' ' -f 2 -- "$pool") ||
      die "--$2-speakers: '$speaker' is in another set, or is not in $all/spk2utt."
  done
  printf '%s\n' "${speakers[@]}" | take 2 "$2"
}

rank_units() { awk -v field="$1" -f "$egs/custom/local/rank_units.awk" "$pool" | sort -n; }

# can_spare FIELD NUM_TO_STAY: whether that many units would stay, and the smallest is not large.
can_spare() {
  rank_units "$1" | awk -v stay="$2" '
    { total += $3; if (NR == 1 || $3 < least) least = $3 }
    END { exit !(NR > stay && least <= total / 3) }'
}

# Prints units that add up to about $target seconds, or else the smallest.
choose_units() {
  rank_units "$1" | awk -v target="$target" '
    NR == 1 || $3 < least { least = $3; smallest = $2 }
    taken < target && taken + $3 <= 1.5 * target { taken += $3; print $2 }
    END { if (!taken) print smallest }'
}

open_parts=()
for part in test dev; do
  option=${part}_speakers
  if [[ -n ${!option} ]]; then
    take_speakers "${!option}" "$part"
  elif [[ -n ${!part} ]]; then
    take_shared_audio "${!part}" "$part"
  else
    open_parts+=("$part")
  fi
done

# A tenth, up to half an hour; from 25 hours on a fiftieth, up to two hours.
target=$(awk 'function min(a, b) { return a < b ? a : b }
  { total += $4 }
  END { print (total < 90000 ? min(total / 10, 1800) : min(total / 50, 7200)) }' "$pool")
# Where voices are few, each does more good in training than in dev, which decides little.
declare -A speakers_to_stay=([test]=3 [dev]=8)
for part in "${open_parts[@]}"; do
  if awk '$1 "" != $2 { named = 1 } END { exit !named }' "$pool" &&
    can_spare 2 "${speakers_to_stay[$part]}"; then
    field=2 unit=speaker
  elif can_spare 3 3; then
    field=3 unit=recording
  elif can_spare 1 3; then
    field=1 unit=utterance
  else
    die "Too few utterances with words to split: it takes five of like length. If the recordings" \
      "are long, cut them into sentences, with a manifest that gives their times."
  fi
  units=$(choose_units "$field")
  take "$field" "$part" <<<"$units"
  if [[ $unit == speaker ]]; then
    log "The $part set is split off by speaker."
  else
    log "No speaker can be spared, so the $part set is split off by $unit. Its score will not" \
      "tell how new voices fare."
  fi
done
[[ -s $pool ]] || die "No utterance is left for training."

mv -- "$pool" "$scratch/train"
for part in train dev test; do
  rm -rf -- "${data:?}/$part"
  if [[ -e $scratch/$part ]]; then
    selection=("--utt-list=$scratch/$part" "$all")
  else
    selection=("--utt-list=${!part}/text" "${!part}")
  fi
  subset-data-dir "${selection[@]}" "$data/$part"
done
