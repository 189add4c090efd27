#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

attempts=5
remedy="The same command again resumes."
usage="Downloads URL as FILE, which appears only once it has the given MD5 sum. What has arrived so
far is kept in FILE.partial, and the same command again goes on from there.
Usage: download.sh [options] URL MD5 FILE
MD5 may be 'any', for a caller that checks the file in another way.
  --attempts N   Give up after this many in a row that bring nothing ($attempts).
  --remedy TEXT  What to advise then."
parse_options "$usage" 3 "$@"
url=${arguments[0]} md5=${arguments[1],,} file=$(realpath -m -s -- "${arguments[2]}")
partial=$file.partial

require_integer attempts 1
[[ $md5 =~ ^([0-9a-f]{32}|any)$ ]] || die "'$md5' is not an MD5 sum."
require_tools curl md5sum

has_the_sum() { [[ -f $1 && ($md5 == any || $(md5sum <"$1") == "$md5 "*) ]]; }
size_so_far() { stat -c %s -- "$partial" 2>/dev/null || echo 0; }

# Appends the rest of the file to $partial. If it fails, $failure is curl's status, with HTTP's after
# a colon, and $reason is for people.
fetch_rest() {
  local options=(--fail --location --connect-timeout 30 --speed-limit 1 --speed-time 60
    --continue-at - --write-out '%{http_code}' --output "$partial" --url "$url")
  if [[ -t 2 ]]; then
    interruptible curl --progress-bar "${options[@]}" >"$said" && return
    failure=$?:$(<"$said") reason="see above"
  else
    interruptible curl --silent --show-error "${options[@]}" >"$said" 2>&1 && return
    failure=$?:$(tail -n 1 -- "$said") reason=$(head -n 1 -- "$said")
  fi
  return 1
}

give_up() { die "Cannot download $url ($reason). $remedy"; }

fetch_all() {
  local num_fruitless=0 most
  most=$(size_so_far)
  until fetch_rest; do
    case $failure in
      33:* | 36:* | 22:416) # The server cannot resume, or its file is shorter than ours.
        [[ $md5 == any ]] || ! has_the_sum "$partial" || return 0
        rm -f -- "$partial"
        ;;
      7:* | 16:* | 18:* | 28:* | 35:* | 52:* | 55:* | 56:* | 92:* | 22:429 | 22:5??)
        # The connection failed or broke, or the server is busy.
        interruptible sleep $((1 + num_fruitless ** 2))
        ;;
      *) give_up ;;
    esac
    if (($(size_so_far) > most)); then
      most=$(size_so_far) num_fruitless=0
    else
      ((++num_fruitless < attempts)) || give_up
    fi
  done
}

lock_downloads "$(dirname -- "$file")"
if [[ -e $file ]]; then
  has_the_sum "$file" || die "$file is in the way: its MD5 sum is not $md5. Move or remove it."
  exit
fi

said=$(mktemp)
trap 'rm -f -- "$said"' EXIT
num_old_bytes=$(size_so_far)
fetch_all
until has_the_sum "$partial"; do
  if ((num_old_bytes == 0)); then
    mv -- "$partial" "$file.damaged"
    die "$url does not have the MD5 sum $md5. What came is in $file.damaged."
  fi
  log "The resumed $partial has the wrong MD5 sum, so the download starts again."
  rm -- "$partial"
  num_old_bytes=0
  fetch_all
done
mv -- "$partial" "$file"
