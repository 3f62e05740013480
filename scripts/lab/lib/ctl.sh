# shellcheck shell=bash
# For scenarios whose guest manages the target. The guest has no JVM, so it passes its requests in files.
# shellcheck source=scripts/lab/lib/scenario.sh
source "${BASH_SOURCE[0]%/*}/scenario.sh"

api=127.0.0.1:8420

# usage: ctl ARG...
# In the guest: runs `nvmeof ctl` beside the target, and waits for it. Its output is then in the file `reply`.
ctl() {
  request=$((${request:-0} + 1))
  printf '%s\n' "$@" >draft
  mv draft "request-$request"
  await 60 "ctl $*" test -e "done-$request"
  cp "done-$request" reply
}

# usage: holds FILE TEXT
holds() {
  [[ $(cat "$1" 2>/dev/null) == "$2" ]]
}
guest_helpers+=(ctl holds)

# usage: in_guest_with_ctl FUNCTION [ARG...]
in_guest_with_ctl() {
  local guest_pid number=1 words
  in_guest "$@" &
  guest_pid=$!
  while kill -0 $guest_pid 2>/dev/null; do
    if [[ -e request-$number ]]; then
      mapfile -t words <"request-$number"
      # The optimizing compiler would take a third of so short a run's CPU time.
      NVMEOF_JAVA_OPTS=-XX:TieredStopAtLevel=1 "$root/scripts/nvmeof" ctl --api $api "${words[@]}" >answer
      mv answer "done-$((number++))"
    fi
    sleep 0.1
  done
  wait $guest_pid
}
