# shellcheck shell=bash
# Runs Maven. Source it; it brings common.sh and jvm.sh along.
# shellcheck source=scripts/lib/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh"
# shellcheck source=scripts/lib/jvm.sh
source "${BASH_SOURCE[0]%/*}/jvm.sh"

# usage: is_newer_than_sources FILE [OTHER-SOURCE...]
# Folders count too: a folder's time changes when a file leaves it.
is_newer_than_sources() {
  [[ -f $1 && -z $(find "$root/pom.xml" "$root"/{rdma-emu,block-backend,nvmeof-target}/{pom.xml,src/main} "${@:2}" \
    -newer "$1" -print -quit) ]]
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
