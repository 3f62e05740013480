# shellcheck shell=bash
# Finds the JDK and runs Maven. Source it; it brings common.sh along.
# shellcheck source=scripts/lib/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh"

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
  die "found no JDK 25 in JAVA_HOME, on the PATH or under /usr/lib/jvm." \
    "Install openjdk-25-jdk or Temurin 25 (https://adoptium.net), or set JAVA_HOME to where it is."
}

# Runs Maven on the checkout. It prints only errors, and those on standard error.
quiet_maven() {
  command -v mvn >/dev/null || die "building needs Maven 3.8 or later." "Install it, as with: apt-get install maven"
  (
    cd "$root" || exit
    JAVA_HOME=$jdk MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" \
      mvn --batch-mode --quiet "$@" </dev/null >&2
  )
}
