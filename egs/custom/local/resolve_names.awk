# Reads a wav.scp, and then tables of "NAME words", each after a line of \001 and the table's folder.
# Prints their lines with NAME as an id of wav.scp. It may be a path from that folder, or the id
# itself; either may end in the file's extension.
function stem(name) {
  sub(/\.[^.\/]*$/, "", name)
  return name
}

NR == FNR {
  path = substr($0, length($1) + 2)
  id_of[path] = id_of[stem(path)] = $1
  ids[$1]
  next
}
/^\001/ { folder = substr($0, 2); next }
{ sub(/\r$/, "") }
NF > 0 {
  name = $1
  sub(/^\.\//, "", name)
  if ((folder "/" name) in id_of) $1 = id_of[folder "/" name]
  else if (!(name in ids) && stem(name) in ids) $1 = stem(name)
  print
}
