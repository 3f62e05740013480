# shellcheck shell=bash
# Provides the JDK, and builds. Source it; it brings common.sh and jvm.sh along.
# shellcheck source=scripts/lib/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh"
# shellcheck source=scripts/lib/jvm.sh
source "${BASH_SOURCE[0]%/*}/jvm.sh"

# Sets $jdk to the home of a JDK 25 or later. If there is none, it installs one or exits saying what to install.
find_jdk() {
  locate_jdk || { install_distribution_jdk >&2 && locate_jdk; } || { install_conda_jdk >&2 && locate_jdk; } ||
    ask_for_jdk
}

install_distribution_jdk() {
  install_from_distribution 'openjdk-(2[5-9]|[3-9][0-9])-jdk-headless' java-25-openjdk-devel
}

# usage: install_from_distribution APT-PATTERN DNF-PACKAGE
# Installs the first package that matches. It fails if there is none, or no way to become root.
install_from_distribution() {
  local package=$2 as_root=()
  if ((EUID != 0)); then
    # A password is asked for only on a terminal.
    sudo -n true 2>/dev/null || { [[ -t 0 ]] && command -v sudo >/dev/null; } || return 1
    as_root=(sudo)
  fi
  if command -v apt-get >/dev/null; then
    "${as_root[@]}" apt-get update -qq &>/dev/null || true
    package=$(apt-cache search --names-only "^$1\$" | sort | sed -n '1s/ .*//p')
    [[ -n $package ]] || return 1
    echo "Installing $package."
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 "$package" </dev/null >/dev/null
  else
    dnf --quiet info "$package" &>/dev/null || return 1
    echo "Installing $package."
    "${as_root[@]}" dnf --quiet --assumeyes install "$package" </dev/null
  fi
}

# usage: install_from_conda_forge NEW-FOLDER MICROMAMBA-ARG...
install_from_conda_forge() {
  command -v micromamba >/dev/null || return 1
  echo "Installing conda-forge's ${*: -1} in $1."
  micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}" </dev/null >/dev/null
}

install_conda_jdk() {
  local authority
  install_from_conda_forge "$own_jdk_prefix" 'openjdk>=25' || return 1
  # Unlike a distribution's JDK, it does not know the authorities that this machine has added, such as a proxy's.
  # The store is copied first, since it is a hard link into micromamba's cache.
  local store=$own_jdk_prefix/lib/jvm/lib/security/cacerts
  cp "$store" "$store.new" && mv "$store.new" "$store"
  for authority in /usr/local/share/ca-certificates/*.crt /etc/pki/ca-trust/source/anchors/*; do
    [[ ! -s $authority ]] || "$own_jdk_prefix/lib/jvm/bin/keytool" -importcert -cacerts -storepass changeit -noprompt \
      -alias "$authority" -file "$authority" &>/dev/null || true
  done
}

# usage: is_newer_than_sources FILE [OTHER-SOURCE...]
# Folders count too: a folder's time changes when a file leaves it.
is_newer_than_sources() {
  [[ -f $1 && -z $(find "$root/pom.xml" "$root"/{rdma-emu,block-backend,nvmeof-target}/{pom.xml,src/main} "${@:2}" \
    -newer "$1" -print -quit) ]]
}

# Runs Maven on the checkout. It prints only errors, and those on standard error.
quiet_maven() {
  (
    cd "$root" || exit
    JAVA_HOME=$jdk MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" \
      scripts/mvnw --batch-mode --quiet "$@" </dev/null >&2
  )
}

# Writes the ahead-of-time cache of what list_program listed, and prints why if it cannot. Then the cache is empty, so
# that the next launch does not try again.
make_cache() {
  local work status=0 flags=("${jvm_flags[@]}" "${cache_flags[@]}" --class-path "$class_path"
    # Machine code would crash an older CPU, and a rehearsal's profiles would mislead the compiler under load.
    -XX:-AOTAdapterCaching -XX:-AOTRecordTraining)
  work=$(mktemp -d)
  (
    cd "$work" || exit
    unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS NOTIFY_SOCKET NVMEOF_API_TOKEN
    export LC_ALL=C.UTF-8
    picocli=("${cache%/*}"/picocli-*.jar)
    "$jdk/bin/java" "${flags[@]}" -XX:TieredStopAtLevel=1 io.nvmeof.target.app.cli.StackMaps "${picocli[0]}" \
      "$cache.new" && chmod 644 "$cache.new" && mv "$cache.new" "${picocli[0]}"
    # An archive keeps whole seconds.
    touch --date "@$(stat -c %Y "${jars[0]}")" "${jars[@]}"
    timeout --foreground --signal KILL 120 "$jdk/bin/java" "${flags[@]}" -XX:TieredStopAtLevel=1 -XX:AOTMode=record \
      -XX:AOTConfiguration=classes io.nvmeof.target.app.cli.Rehearsal &&
      "$jdk/bin/java" "${flags[@]}" -XX:AOTMode=create -XX:AOTConfiguration=classes "-XX:AOTCache=$cache.new"
  ) </dev/null &>"$work/log" || {
    status=1
    cat "$work/log"
    rm -f "$cache.new"
    : >"$cache.new"
  }
  rm -rf "$work"
  chmod 644 "$cache.new"
  touch --reference "${jars[0]}" "$cache.new"
  mv "$cache.new" "$cache"
  return $status
}
