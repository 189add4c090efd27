# shellcheck shell=bash
# Locks, text as users save it, and results that replace the old ones only once they are whole.

# try_lock DESCRIPTOR [--shared]
# Status 1 means that it is held. A file system without locks is no reason to stop.
try_lock() { flock --nonblock "${@:2}" "$1" 2>/dev/null || (($? != 1)); }

# Makes the folder $1, and keeps other downloads out of it until this script ends.
lock_downloads() {
  local lock
  mkdir -p -- "$1"
  exec {lock}<"$1"
  try_lock "$lock" || die "Another download is writing to $1."
}

# make_scratch FOLDER NAME
# Sets $scratch to an empty, hidden folder in which results grow before they move into FOLDER. It
# keeps out a second run of the same step, and goes when the script ends.
make_scratch() {
  local lock
  scratch=$1/.$2.partial
  mkdir -p -- "$scratch"
  exec {lock}<"$scratch"
  try_lock "$lock" || die "Another run is writing to $1."
  find "$(realpath -- "$scratch")" -mindepth 1 -delete
  # shellcheck disable=SC2064 # The variable may be gone by then.
  trap "rm -rf -- ${scratch@Q}" EXIT
}

# replace NEW OLD: renames a file, which takes the permissions of the one that it replaces.
replace() {
  [[ ! -f $2 ]] || chmod --reference="$2" -- "$1"
  mv -f -T -- "$1" "$2"
}

# replace_all FOLDER NEW...: the same for several files, with no signal in between.
replace_all() (
  trap '' INT TERM HUP
  mkdir -p -- "$1"
  for file in "${@:2}"; do replace "$file" "$1/${file##*/}"; done
)

# write_lines FILE LINE...
write_lines() {
  local new
  new=$(dirname -- "$1")/.${1##*/}.$BASHPID.new
  printf '%s\n' "${@:2}" >"$new" || { rm -f -- "$new" && die "Cannot write $1."; }
  replace "$new" "$1"
}

# back_up DIR NAME...: copies those files that exist to a new folder within, as the tools do.
back_up() {
  local name number=1 backup=$1/.backup
  while [[ -e $backup ]]; do backup=$1/.backup.$((++number)); done
  for name in "${@:2}"; do
    [[ -f $1/$name ]] || continue
    mkdir -p -- "$backup"
    cp -p -L -- "$1/$name" "$backup"
  done
  [[ ! -d $backup ]] || log "The earlier files are in $backup."
}

# Runs a tool, and shows what it says only if it fails.
quietly() {
  local messages
  messages=$("$@" 2>&1) || die "$messages"
}

# Prints a configuration file's options, one a line, without comments.
config_lines() { cat-text -- "$1" | sed 's/#.*//' | cat-text --trim -; }

# option_line NAME VALUE: prints a line of a configuration, in which a plain # may start a comment.
option_line() {
  local value=${2//\\/\\x5c}
  printf -- '--%s=%s\n' "$1" "${value//#/\\x23}"
}

# Prints a digest of files by their contents, and of folders, which may hold a whole corpus, by the
# names, sizes and times of their files.
fingerprint() {
  local path
  for path in "$@"; do
    if [[ -d $path ]]; then
      find -L "$path" -type f -printf '%P %s %T@\n' | sort | sha1sum
    elif [[ -e $path ]]; then
      sha1sum <"$path"
    else
      echo absent
    fi
  done | sha1sum
}

# stamp_audio DATA_DIR EARLIER NEW
# Writes the stamps NEW, and sets $audio_change to the first difference from EARLIER, if any.
stamp_audio() {
  interruptible stamp-audio "--since=$2" "$1" "$3" >"$3.change" || exit
  # shellcheck disable=SC2034 # For the caller.
  audio_change=$(<"$3.change")
  rm -- "$3.change"
}
