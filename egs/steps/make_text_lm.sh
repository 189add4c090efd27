#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../utils/common.sh"

order=4
prune=3e-9
prune_small=1e-7
with_transcripts=false
language=
encoding=
usage="Estimates two word models from TEXT, which has a sentence on each line and may be compressed:
DIR/small.arpa for a graph, and DIR/large.arpa to rescore its paths. The text gets the letter case
of the data directory's transcripts, and loses its punctuation if they have none.
Usage: make_text_lm.sh [options] TEXT DATA_DIR DIR
  --order N           Words in the longest n-grams ($order).
  --prune X           The threshold of ngram-train for the large model ($prune).
  --prune-small X     That for the small one ($prune_small).
  --with-transcripts  Count the transcripts too.
  --language CODE     Whose rules of letter case apply, such as tr.
  --encoding NAME     Of TEXT, where no byte-order mark gives it (UTF-8)."
parse_options "$usage" 3 "$@"
text=${arguments[0]} transcripts=${arguments[1]}/text dir=${arguments[2]}

require_files "$text" "$transcripts"
require_boolean with_transcripts
require_tools cat-text normalize-text ngram-train
make_scratch "$dir" lm
cat-text --trim --plain-spaces -- "$transcripts" | awk 'NF > 1 { $1 = NR; print }' >"$scratch/transcripts"

# suits CASE PUNCTUATION: whether that leaves nearly all transcripts as they are, apostrophes aside.
suits() {
  normalize-text "--case=$1" "--punctuation=$2" "--language=$language" --unicode-form=keep \
    "$scratch/transcripts" - |
    awk '{ gsub(/\047/, "") } NR == FNR { line[$1] = $0; next } { changed += $0 != line[$1] }
      END { exit 20 * changed > FNR }' "$scratch/transcripts" -
}
options=(--case=keep --punctuation=keep "--language=$language")
! suits lower keep || options[0]=--case=lower
! suits upper keep || options[0]=--case=upper
! suits keep remove || options[1]=--punctuation=remove
log "Counting $text, with ${options[0]} and ${options[1]}."

estimate() {
  {
    cat-text --trim ${encoding:+"--encoding=$encoding"} -- "$text" | awk '{ print "t" NR, $0 }' |
      normalize-text "${options[@]}" --unicode-form=nfc - -
    if $with_transcripts; then cat -- "$scratch/transcripts"; fi
  } | cut -s -d ' ' -f 2- |
    ngram-train --ids=false "--order=$order" "--prune=$prune" "--prune-small=$prune_small" - \
      "$scratch"/{large,small}.arpa
}
interruptible estimate
replace_all "$dir" "$scratch"/{large,small}.arpa
