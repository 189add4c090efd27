# Reads a text table, and then lines of "UTTERANCE PATH". Prints an utt2spk whose speakers are the
# folders at the highest level that has five or more. Prints nothing if no level has, or if most of
# those folders hold a single transcript, as when each is a word's.
NR == FNR { text[$1] = substr($0, length($1) + 2); next }
{ path[$1] = substr($0, length($1) + 2); order[++num_utterances] = $1 }

# The path's first `depth` folders, or all that it has.
function folder(utterance, depth,    parts, n, i, result) {
  n = split(path[utterance], parts, "/")
  if (depth < n) is_within_paths = 1
  for (i = 1; i <= depth && i < n; i++) result = result parts[i] "/"
  return result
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

  # A speaker with a folder in each of several parts is one speaker.
  for (i = 1; i <= num_utterances; i++) {
    name = folder(order[i], depth)
    sub(/\/$/, "", name)
    sub(/.*\//, "", name)
    gsub(/[ \t]/, "_", name)
    print order[i], name
  }
}
