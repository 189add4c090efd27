# Reads a text table as bytes, and prints its numbers of words, distinct words, words that occur
# once, characters and distinct characters, and then 1 if its script puts no spaces between words.
{
  for (i = 2; i <= NF; i++) count[$i]++
}

END {
  # The UTF-8 of kana and Han; Thai, Lao and Tibetan; Burmese and Khmer.
  unspaced = "^(\343[\201-\203]|[\344-\351]|\340[\270-\277]|\341[\200-\202\236\237])"
  for (word in count) {
    n = count[word]
    num_words += n
    num_types++
    num_singletons += n == 1
    for (rest = word; match(rest, /^.[\200-\277]*/); rest = substr(rest, RLENGTH + 1)) {
      character = substr(rest, 1, RLENGTH)
      num_characters += n
      if (character ~ unspaced) num_unspaced += n
      alphabet_size += !seen[character]++
    }
  }
  printf "%d %d %d %.0f %d %d\n", num_words, num_types, num_singletons, num_characters,
    alphabet_size, (2 * num_unspaced > num_characters)
}
