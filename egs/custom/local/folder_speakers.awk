# Reads a text table, and then lines of "UTTERANCE PATH". Prints an utt2spk whose speakers are the
# folders at the highest level that has five or more. Prints nothing if no level has; if most of
# those folders hold a single transcript, as when each is a word's; or if most of their names recur,
# as in ann/day1 and bob/day1, which leaves it open whether they name speakers or sessions.
NR == FNR { text[$1] = substr($0, length($1) + 2); next }
{ path[$1] = substr($0, length($1) + 2); order[++num_utterances] = $1 }

# The path's first `depth` folders, or all that it has.
function folder(utterance, depth,    parts, n, i, result) {
  n = split(path[utterance], parts, "/")
  if (depth < n) is_within_paths = 1
  for (i = 1; i <= depth && i < n; i++) result = result parts[i] "/"
  return result
}

function base_name(name) {
  sub(/\/$/, "", name)
  sub(/.*\//, "", name)
  return name
}

END {
  do {
    depth++
    is_within_paths = num_folders = num_varied = 0
    split("", first_text)
    split("", is_varied)
    for (utterance in path) {
      name = folder(utterance, depth)
      if (!(name in first_text)) {
        first_text[name] = text[utterance] ""
        num_folders++
      } else if (first_text[name] != text[utterance] "" && !is_varied[name]++) {
        num_varied++
      }
    }
  } while (is_within_paths && num_folders < 5)
  if (num_folders < 5 || 2 * num_varied <= num_folders) exit

  # But a speaker with a folder in each of train, dev and test is one speaker.
  for (name in first_text)
    if (tolower(name) !~ /\/(train|dev|valid|test|eval)[^\/]*\/[^\/]+\/$/) uses[base_name(name)]++
  for (name in uses) if (uses[name] > 1) num_recurring += uses[name]
  if (2 * num_recurring > num_folders) exit

  for (i = 1; i <= num_utterances; i++) {
    name = base_name(folder(order[i], depth))
    gsub(/[ \t]/, "_", name)
    print order[i], name
  }
}
