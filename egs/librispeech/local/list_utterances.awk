# Prints make_data_dir.sh's list for some parts of the corpus. The input has the corpus's files, as
# PART/SPEAKER/CHAPTER/NAME in sorted order, and then the lists and transcripts as cat-text marks
# them. The environment has `corpus`, and `parts` between spaces, each a folder or else a list of ids
# in splits/. An utterance in several parts comes once.

function fail(message) {
  print message > "/dev/stderr"
  exit 1
}

# Reads a line into $0, with single spaces between its words.
function read_line(path, line_number) {
  if (line_number > num_lines[path]) return 0
  $0 = lines[path, line_number]
  if (NF > 0) $1 = $1
  return 1
}

function check_id(file, line_number) {
  if ($1 !~ /^[0-9]+-[0-9]+-[0-9]+$/)
    fail(file ":" line_number ": expected UTF-8 text that begins with an id such as 19-198-0001.")
}

function read_list(path, file, line_number, num_ids) {
  file = corpus "/" path
  while (read_line(path, ++line_number)) {
    if (NF == 0) continue
    check_id(file, line_number)
    listed_at[$1] = file ":" line_number
    ++num_ids
  }
  if (!num_ids) fail(file " has no utterances.")
  has_lists = 1
}

function read_transcripts(path, file, folder, is_whole, line_number, stem, id) {
  file = corpus "/" path
  folder = path
  sub(/[^\/]*$/, "", folder)
  is_whole = part_of(path) in is_wanted
  if (!is_whole && !has_lists) return
  while (read_line(path, ++line_number)) {
    if (NF == 0) continue
    check_id(file, line_number)
    stem = folder $1
    if (stem in has_text) fail(file ":" line_number ": the utterance " $1 " appears twice.")
    has_text[stem]
    if ($1 in is_done || !(is_whole || $1 in listed_at)) continue
    if (!(stem in audio)) fail(corpus "/" stem " is missing, as .flac, .opus, .ogg and .wav.")
    is_done[$1]
    split($1, id, "-")
    print $1 "\t" id[1] "\t" corpus "/" audio[stem] "\t" substr($0, length($1) + 2)
  }
}

function part_of(path) { return substr(path, 1, index(path, "/") - 1) }

/^\001/ { text = substr($0, 2); num_lines[text] = 0; next }
text != "" { lines[text, ++num_lines[text]] = $0; next }

/\.trans\.txt$/ {
  is_folder[part_of($0)]
  transcripts[++num_transcripts] = $0
}

/\.(flac|opus|ogg|wav)$/ {
  stem = $0
  sub(/\.[a-z]+$/, "", stem)
  if (!(stem in audio)) audio[stem] = $0 # FLAC sorts first, and is the original.
}

END {
  corpus = ENVIRON["corpus"]
  num_parts = split(ENVIRON["parts"], parts, " ")
  for (i = 1; i <= num_parts; i++) {
    list = "splits/" parts[i] ".txt"
    if (parts[i] in is_folder) is_wanted[parts[i]]
    else if (list in num_lines) read_list(list)
    else fail(corpus " has no " parts[i] "/*/*/*.trans.txt and no splits/" parts[i] ".txt.")
  }
  for (i = 1; i <= num_transcripts; i++) read_transcripts(transcripts[i])
  for (utterance in listed_at) {
    if (!(utterance in is_done))
      fail(listed_at[utterance] ": no part of the corpus has the utterance " utterance ".")
  }
  for (stem in audio) {
    if (part_of(stem) in is_wanted && !(stem in has_text))
      fail(corpus "/" audio[stem] " has no line in a .trans.txt file beside it.")
  }
}
