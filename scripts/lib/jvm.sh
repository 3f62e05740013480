# shellcheck shell=bash
# Finds the JDK and starts nvmeof on it. Source it. The archive has this file too, so it needs only runtime.options.

# Reads the release file, since starting a JVM to ask would delay every launch.
is_jdk_25() {
  local line
  [[ -x $1/bin/javac && -r $1/release ]] || return 1
  while read -r line; do
    [[ $line == JAVA_VERSION=\"25[.\"]* ]] && return 0
  done <"$1/release"
  return 1
}

# Sets $jdk to the home of a JDK 25, or exits saying how to get one.
find_jdk() {
  local on_path
  jdk=${JAVA_HOME:-}
  is_jdk_25 "$jdk" && return
  on_path=$(readlink -f "$(command -v java)") || true
  for jdk in "${on_path%/bin/java}" /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* /opt/*jdk* \
    ~/.sdkman/candidates/java/* ~/.jdks/*; do
    is_jdk_25 "$jdk" && return
  done
  echo "${0##*/}: found no JDK 25 in JAVA_HOME, on the PATH or under /usr/lib/jvm." >&2
  echo "Install openjdk-25-jdk or Temurin 25 (https://adoptium.net), or set JAVA_HOME to where it is." >&2
  exit 1
}

# usage: exec_nvmeof CLASS-PATH [ARG...]
# Call find_jdk first.
exec_nvmeof() {
  local extra_flags flags=(
    "@${BASH_SOURCE[0]%/*}/runtime.options"
    # Payloads stay off the heap, so the smallest collector will do.
    -XX:+UseSerialGC -Xms64m -Xmx1g
    # The JVM names a statistics file after its process ID, and warns when containers collide on it.
    -XX:+PerfDisableSharedMem
    # Standard output is for results. A thread that cannot start is an exception too, and its warning could block.
    -Xlog:disable '-Xlog:all=warning,os+thread=off:stderr'
  )
  read -ra extra_flags <<<"${NVMEOF_JAVA_OPTS:-}"
  # In the C locale of containers and services, the JVM cannot name a file that has an accent.
  if [[ ${LC_ALL:-${LC_CTYPE:-${LANG:-C}}} =~ ^(C|POSIX)$ ]]; then
    export LC_ALL=C.UTF-8
  fi
  exec "$jdk/bin/java" "${flags[@]}" "${extra_flags[@]}" --class-path "$1" io.nvmeof.target.app.cli.Main "${@:2}"
}
