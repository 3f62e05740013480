# shellcheck shell=bash
# Runs the drivers that put a real `serve` process to the test. Source it; it brings java.sh along.
# shellcheck source=scripts/lib/java.sh
source "${BASH_SOURCE[0]%/*}/java.sh"

# usage: run_driver CLASS [ARG...]
# The driver gets a network and mounts of its own, and a folder that is kept only if it fails. It runs a copy of the
# program, so the checkout may be rebuilt meanwhile.
run_driver() {
  local package=io.nvmeof.target.endurance sources=$root/nvmeof-target/src/test/java work isolate
  isolate=(unshare --net --mount)
  ((EUID == 0)) || isolate+=(--map-root-user)
  "${isolate[@]}" true || die "it needs a network namespace of its own." "Run it as root."
  find_jdk
  build_target
  work=$(mktemp -d --tmpdir "nvmeof-${0##*/}.XXXXXX")
  mkdir "$work/program"
  cp "$root"/nvmeof-target/target/{nvmeof.jar,lib/*.jar} "$work/program"
  cd "$work" || exit
  # A block device's sidecar belongs in this folder too, not in the user's or a service's.
  export XDG_STATE_HOME=$work/state
  unset STATE_DIRECTORY
  "$jdk/bin/javac" -J-XX:TieredStopAtLevel=1 -proc:none -d driver -cp 'program/*' -sourcepath "$sources" \
    "$sources/${package//.//}/$1.java"
  "${isolate[@]}" sh -c 'ip link set lo up && exec "$@"' sh \
    "$jdk/bin/java" "@$root/scripts/lib/runtime.options" -XX:+UseSerialGC -Xmx512m -XX:+PerfDisableSharedMem \
    -Xlog:disable -Xlog:all=error:stderr -Dorg.slf4j.simpleLogger.log.io.netty=error \
    -cp 'driver:program/*' "$package.$1" "${@:2}" ||
    die "it failed. The images and serve.log are in $work."
  rm -rf "$work"
}
