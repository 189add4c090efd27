# Reads lines of "UTTERANCE SPEAKER RECORDING SECONDS", and prints "RANK UNIT SECONDS" for each unit
# with speech. The variable `field` says which column has the units. The rank looks random but
# depends on the name alone, so held-out sets change little when a corpus grows.
{ seconds[$field] += $4 }

# Squaring scatters names that differ only in their last digit, and stays exact in a double.
function rank(name,    i, hash) {
  for (i = 1; i <= length(name); i++) {
    hash += code[substr(name, i, 1)]
    hash = (hash * hash + 40503 * hash + 12345) % 67108859
  }
  return hash
}

END {
  for (i = 1; i < 256; i++) code[sprintf("%c", i)] = i
  for (unit in seconds) if (seconds[unit] > 0) print rank(unit), unit, seconds[unit]
}
