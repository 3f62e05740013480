# shellcheck shell=bash
# Makes fresh Debian 13 machines in folders. Source it after common.sh.

# usage: keep_debian_root PACKAGES
# Sets $debian_root to an archive of debootstrap's smallest system and the PACKAGES, with commas between them.
# Only the first call downloads.
keep_debian_root() {
  debian_root=${XDG_CACHE_HOME:-$HOME/.cache}/nvme-lab/debian-13-$1.tar
  ((EUID == 0)) || die "debootstrap needs root." "Run it with sudo."
  [[ ! -f $debian_root ]] || return 0
  local folder=${debian_root%.tar}
  install_packages debootstrap
  echo "Installing Debian 13 in $debian_root" >&2
  rm -rf --one-file-system "$folder"
  mkdir -p "$folder"
  unshare --mount debootstrap --variant=minbase --include="$1" trixie "$folder" >/dev/null
  tar --create --file "$debian_root.part" --directory "$folder" .
  mv "$debian_root.part" "$debian_root"
  rm -rf --one-file-system "$folder"
}

# usage: make_debian_root NEW-FOLDER PACKAGES
make_debian_root() {
  keep_debian_root "$2"
  mkdir "$1"
  tar --extract --numeric-owner --file "$debian_root" --directory "$1"
}
