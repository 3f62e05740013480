# shellcheck shell=bash
# What every script needs. Source it.

# Prints each argument as a line on standard error, and exits 1.
die() {
  printf '%s\n' "${0##*/}: $1" "${@:2}" >&2
  exit 1
}

# Prints the comment at the head of the running script, which is its manual.
manual() {
  sed -n '1d; /^#/!q; s/^# \{0,1\}//p' "$0"
}

bad_usage() {
  manual >&2
  exit 2
}
