# Draws `count` utterances for one part. Prints their list, and deals the commands that synthesise
# them to jobs/1.sh ... jobs/NJ.sh. synthesize.sh sets the variables.

function pick(items, num_items) { return items[int(uniform(1, num_items + 1))] }

# In espeak-ng's phoneme notation, where each `_:` lasts about 55 ms. Short pauses are the commonest.
function pause(probability,    marks, left) {
  if (uniform(0, 1) >= probability) return ""
  for (left = 1 + 24 * uniform(0, 1) ^ 3; left >= 1; left--) marks = marks "_:"
  return "[[" marks "]] "
}

# espeak-ng begins at once and never hesitates. A model that has heard nothing else takes the end of
# any silence for a word.
function with_pauses(words,    word, num_words, text, w) {
  num_words = split(words, word)
  for (w = 1; w <= num_words; w++) text = text pause(w == 1 ? 0.5 : 0.1) word[w] " "
  return text
}

BEGIN {
  seed_random(seed)
  split("zero one two three four five six seven eight nine", digit)
  num_accents = split(accents, accent)
  num_variants = split(variants, variant)
  num_flite_voices = split(flite_voices, flite_voice)

  for (i = 0; i < count; i++) {
    words = pick(digit, 10)
    for (more = int(uniform(0, 7)); more > 0; more--) words = words " " pick(digit, 10)

    # flite is three times slower than espeak-ng, so it gets a small share.
    if (num_variants == 0 || (part == "train" && i % 7 == 0)) {
      voice = pick(flite_voice, num_flite_voices)
      speaker = "flite_" voice
      stretch = uniform(0.85, 1.25)
      command = sprintf("flite -voice %s --setf duration_stretch=%.2f --setf f0_shift=%.2f" \
                        " -t '%s' -o", voice, stretch, uniform(0.85, 1.2), words)
    } else {
      timbre = variant[i % num_variants + 1]
      speaker = "espeak_" timbre
      voice = pick(accent, num_accents) "+" timbre
      speed = uniform(130, 200)
      pitch = uniform(30, 70)
      ending = uniform(0, 1) < 0.2 ? " -z" : ""  # Leaves out the final pause.
      command = sprintf("espeak-ng -v %s -s %d -p %d%s '%s' -w", voice, speed, pitch, ending,
                        with_pauses(words))
    }
    id = sprintf("%s-%s%04d", speaker, part, i)
    print command, "wav/" id ".wav" >> ("jobs/" (i % nj + 1) ".sh")
    printf "%s\t%s\twav/%s.wav\t%s\n", id, speaker, id, words
  }
}
