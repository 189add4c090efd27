# Deals the lines of a wav.scp out to at most `nj` jobs, and prints how many got any. Writes each
# job's script, JOB.list, and its --speed-map, JOB.speeds, into the folder $scratch.
#
# A copy from perturb_speed.sh is listed with the audio of its original, and next to it, so that
# compute-fbank-feats decodes that once and starts no command.
BEGIN {
  tool = "perturb-speed --speed=[0-9]+([.][0-9]+)? "
  quoted_quote = "'\"'\"'"
  copy_of_file = "^" tool "'([^']|" quoted_quote ")+' - [|]$"
  copy_of_command = "[|] " tool "- - [|]$"
}

{
  audio = substr($0, length($1) + 2)
  speed = ""
  if (audio ~ copy_of_file) {
    speed = $3
    audio = substr(audio, index(audio, "'") + 1)
    sub(/' - [|]$/, "", audio)
    gsub(quoted_quote, "'", audio)
  } else if (match(audio, copy_of_command)) {
    speed = $(NF - 3)
    audio = substr(audio, 1, RSTART)
  }
  if (!(audio in group_of)) group_of[audio] = ++num_groups
  group = group_of[audio]
  lines[group] = lines[group] $1 " " audio "\n"
  if (sub(/^--speed=/, "", speed)) speeds[group] = speeds[group] $1 " " speed "\n"
}

END {
  if (nj > num_groups) nj = num_groups
  for (job = 1; job <= nj; job++) {
    stem = ENVIRON["scratch"] "/" job
    for (group = job; group <= num_groups; group += nj) {
      printf "%s", lines[group] > (stem ".list")
      printf "%s", speeds[group] > (stem ".speeds")
    }
    close(stem ".list")
    close(stem ".speeds")
  }
  print nj + 0
}
