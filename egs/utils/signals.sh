# shellcheck shell=bash
# A script that gets a signal sends SIGTERM to all that it has started, and waits for them: the
# trainer saves first. Bash runs a trap only between commands, so long ones go through interruptible.

# Sends SIGTERM to the descendants of the process $1, and adds them to $terminated.
terminate_descendants() {
  local status child name
  while read -r status; do
    child=${status//[!0-9]/}
    { read -r name <"/proc/$child/comm"; } 2>/dev/null || continue
    # Meanwhile it cannot start another.
    kill -STOP "$child" 2>/dev/null || continue
    terminated+=("$child")
    [[ $name == asr-train ]] || terminate_descendants "$child" # It needs its commands for a step.
    # mpirun would kill its ranks a second later. It ends when they do.
    [[ $name == mpirun || $name == prterun ]] || kill -TERM "$child" 2>/dev/null || true
    kill -CONT "$child" 2>/dev/null || true
  done <<<"$(grep -l -s -x $'PPid:\t'"$1" /proc/[0-9]*/status || true)"
}

stop_descendants() {
  local terminated=() process
  trap '' INT TERM HUP QUIT # What cleans up after this inherits that.
  terminate_descendants "$BASHPID"
  wait
  for process in "${terminated[@]}"; do
    while grep -q -s '^State:.[^ZX]' "/proc/$process/status"; do sleep 0.1; done
  done
}

# A shell ends its own loop only if its command has died of SIGINT.
end_by_signal() {
  stop_descendants
  trap - INT
  [[ $1 != INT ]] || kill -INT "$BASHPID"
  exit $((128 + $(kill -l "$1")))
}

pass_on_signals() {
  local signal
  # shellcheck disable=SC2064 # The name is meant to be expanded now.
  for signal in INT TERM HUP QUIT; do trap "end_by_signal $signal" "$signal"; done
}

# interruptible COMMAND...
# Runs a program, or a function in a subshell. It does not get Ctrl-C itself, but SIGTERM from us.
interruptible() {
  (
    trap '' INT QUIT
    [[ $(type -t "$1") == function ]] || exec "$@"
    pass_on_signals
    trap '' INT QUIT
    "$@"
  ) <&0 &
  wait $!
}

pass_on_signals
