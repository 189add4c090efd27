# Park and Miller's generator is exact in doubles, so unlike rand() it is the same in every awk.

function uniform(low, high) {
  state = (state * 48271) % 2147483647
  return low + (high - low) * state / 2147483647
}

function seed_random(number,    i) {
  state = number % 2147483646 + 1
  for (i = 0; i < 10; i++) uniform(0, 1)  # Small seeds start with small values.
}
