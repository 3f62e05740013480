# shellcheck shell=bash
# Makes fresh Debian 13 machines in folders. Source it after common.sh.

# usage: make_debian_root NEW-FOLDER PACKAGES
# Has debootstrap's smallest system, and the PACKAGES, which are apart by commas. A copy is kept for the next time.
make_debian_root() {
  local kept=${XDG_CACHE_HOME:-$HOME/.cache}/nvme-lab/debian-13-$2.tar
  ((EUID == 0)) || die "debootstrap needs root." "Run it with sudo."
  if [[ -f $kept ]]; then
    mkdir "$1"
    tar --extract --file "$kept" --directory "$1"
    return
  fi
  install_packages debootstrap
  echo "Installing Debian 13 in $1" >&2
  unshare --mount debootstrap --variant=minbase --include="$2" trixie "$1" >/dev/null
  mkdir -p "${kept%/*}"
  tar --create --file "$kept.part" --directory "$1" .
  mv "$kept.part" "$kept"
}
