# For the checks to source: a scratch folder $work, a display, and a fresh Wine prefix. All of them
# are gone when the script ends.

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

end_session() {
  [ -z "${keeper:-}" ] || { kill "$keeper" && wait "$keeper"; } 2>/dev/null
  wineserver --kill 2>/dev/null
  wineserver --wait
  [ -z "${display:-}" ] || { kill "$display" && wait "$display"; } || true
  rm -rf --one-file-system "$work"
}

tools/setup run test windows
work=$(mktemp -d)
export WINEPREFIX=$work/wine
trap 'set +e; end_session' EXIT

mkfifo "$work/display"
Xvfb -displayfd 1 -noreset -screen 0 800x600x24 >"$work/display" 2>"$work/display.log" &
display=$!
read -r number <"$work/display" || fail "Xvfb did not start: $(cat "$work/display.log")"
export DISPLAY=:$number
unset WAYLAND_DISPLAY

# While one program waits for ever, Wine's own processes and its desktop stay for all the others.
tools/wine cmd /c exit </dev/null >"$work/wine.log" 2>&1 || fail "$(cat "$work/wine.log")"
mkfifo "$work/silence"
tools/wine cmd <>"$work/silence" >"$work/wine.log" 2>&1 &
keeper=$!
