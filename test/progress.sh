#!/bin/sh
# Runs a command that may be silent for long, and says every ten seconds that it still runs.
(
  seconds=0
  while sleep 1 && kill -0 $$ 2>/dev/null; do
    seconds=$((seconds + 1))
    [ $((seconds % 10)) -ne 0 ] || echo "  $1 $2: still working (${seconds}s)" >&2
  done
) >/dev/null &
trap 'kill $! 2>/dev/null' EXIT
"$@"
