# Reads words.txt, a data directory's text as it is to be read out, and that text itself. Prints
# the id, speaker, file and transcript of `num_commands` of those transcripts and `num_others`
# sentences that are no command, and deals the commands that speak them to jobs/1.sh ... jobs/NJ.sh.
# The text itself is only ever in files.

function pick(list,    items, count) {
  count = split(list, items)
  return items[int(uniform(1, count + 1))]
}

function nonsense(syllables,    word) {
  for (; syllables >= 1; syllables--)
    word = word pick("b d f g h j k l m n p r s t v w z ch sh th st br kl tr") \
      pick("a e i o u a e i o u ai ou ee oo") (uniform(0, 1) < 0.3 ? pick("n r s l t k m ng") : "")
  return word
}

function other_word(must_be_long,    word) {
  if (uniform(0, 1) < 0.25) return nonsense(uniform(must_be_long ? 2 : 1, 4))
  do word = words[int(uniform(0, 1) ^ 2 * num_words) + 1]
  while (must_be_long && length(word) < 7)
  return word in is_in_command ? nonsense(2) : word
}

# A short word alone might sound like a command, as "to" does like "two". A longer sentence may have
# a command in its midst, where it is none, even between commas.
function other_sentence(    count, w, text, last_was_other) {
  count = int(uniform(1, 14))
  for (w = 1; w <= count; w++) {
    if (count >= 4 && (w == 1 || last_was_other) && uniform(0, 1) < 0.15) {
      text = text " " spoken[int(uniform(1, num_transcripts + 1))]
      last_was_other = 0
    } else {
      text = text " " other_word(count <= 2)
      last_was_other = 1
    }
    if (w < count && uniform(0, 1) < 0.18) text = text pick(", , , ; :")
  }
  return text
}

function speak(number, said, transcript,    speaker, command, voice, file, id) {
  file = "said/" number ".txt"
  print said pick(". . . ? ! ,") > file
  close(file)
  if (flite_voices != "" && (variants == "" || uniform(0, 1) < 0.4)) {
    speaker = pick(flite_voices)
    command = sprintf("flite -voice %s --setf duration_stretch=%.2f", speaker, uniform(0.75, 1.3))
    command = command sprintf(" --setf f0_shift=%.2f -f %s -o", uniform(0.7, 1.35), file)
  } else {
    speaker = pick(variants)
    voice = pick(transcript == "" && uniform(0, 1) < 0.5 ? other_languages : accents)
    command = sprintf("espeak-ng -z -v %s+%s -s %d", voice, speaker, uniform(125, 215))
    command = command sprintf(" -p %d -f %s -w", uniform(20, 75), file)
  }
  id = sprintf("synthetic_%s-%05d", speaker, number)
  print command, "wav/" id ".wav" >> ("jobs/" (number % nj + 1) ".sh")
  printf "%s\tsynthetic_%s\twav/%s.wav\t%s\n", id, speaker, id, transcript
}

FILENAME == ARGV[1] {
  for (i = 1; i <= NF; i++) words[++num_words] = $i
  next
}

FILENAME == ARGV[2] && NF > 1 {
  for (i = 2; i <= NF; i++) is_in_command[$i]
  read_out[$1] = substr($0, length($1) + 2)
}

FILENAME == ARGV[3] && $1 in read_out {
  transcripts[++num_transcripts] = substr($0, length($1) + 2)
  spoken[num_transcripts] = read_out[$1]
}

END {
  seed_random(seed)
  for (n = 0; n < num_commands && num_transcripts > 0; n++) {
    i = int(uniform(1, num_transcripts + 1))
    transcript = transcripts[i]
    said = spoken[i]
    # Commands may follow each other with no pause.
    for (more = uniform(0, 1) < 0.12 ? int(uniform(1, 5)) : 0; more > 0; more--) {
      i = int(uniform(1, num_transcripts + 1))
      transcript = transcript " " transcripts[i]
      said = said " " spoken[i]
    }
    speak(n, said, transcript)
  }
  for (; n < num_commands + num_others; n++) speak(n, other_sentence(), "")
}
