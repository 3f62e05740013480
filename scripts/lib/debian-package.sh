# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/package sets $root and $version.
# Makes the Debian package from the unpacked archive. Source it.

debian_sources=$root/nvmeof-target/src/archive

# usage: write_manual_page LAUNCHER
# Its commands are their own --help.
write_manual_page() {
  local command
  for command in $("$1" --help | sed -n '/^Commands:/,$s/^  \([a-z][a-z-]*\) .*/\1/p'); do
    printf '.SS %s\n.nf\n' "$command"
    "$1" "$command" --help | sed 's/\\/\\e/g; s/-/\\-/g; s/^/\\\&/'
    echo .fi
  done | sed -e "s/@DATE@/$(date +%F)/; s/@VERSION@/$version/" -e '/^@COMMANDS@$/{r /dev/stdin' -e 'd}' \
    "$debian_sources/nvmeof.1"
}

# usage: lay_out_package TREE UNPACKED-ARCHIVE MAINTAINER
lay_out_package() {
  local program=$1/usr/lib/nvmeof doc=$1/usr/share/doc/nvmeof man=$1/usr/share/man/man1
  mkdir -p "$1"/{etc/nvmeof,usr/{bin,lib/systemd/system,share/{bash-completion/completions,lintian/overrides}}} \
    "$program" "$doc" "$man"
  cp -a "$2"/{bin,lib,runtime} "$program"
  cp -a "$2"/{README.md,docs,scenarios} "$debian_sources/debian/copyright" "$doc"
  ln -s ../lib/nvmeof/bin/nvmeof "$1/usr/bin/nvmeof"
  ln -s ../lib/nvmeof/bin/serve-in-netns "$1/usr/bin/nvmeof-serve-in-netns"
  sed '1{/^#!/d}' "$2/completion/nvmeof.bash" >"$1/usr/share/bash-completion/completions/nvmeof"
  cp "$2/systemd/target.yaml" "$1/etc/nvmeof"
  cp "$debian_sources/debian/lintian-overrides" "$1/usr/share/lintian/overrides/nvmeof"
  sed 's|/opt/nvmeof/bin|/usr/bin|; s|/opt/nvmeof/docs|/usr/share/doc/nvmeof/docs|' "$2/systemd/nvmeof.service" \
    >"$1/usr/lib/systemd/system/nvmeof.service"
  write_manual_page "$2/bin/nvmeof" | gzip -9n >"$man/nvmeof.1.gz"
  ln -s nvmeof.1.gz "$man/nvmeof-serve-in-netns.1.gz"
  gzip -9n <"$root/CHANGELOG.md" >"$doc/NEWS.gz"
  printf 'nvmeof (%s) unstable; urgency=medium\n\n  * See NEWS.gz.\n\n -- %s  %s\n' "$version" "$3" "$(date -R)" |
    gzip -9n >"$doc/changelog.gz"
}

# usage: write_debian_package UNPACKED-ARCHIVE NEW-TREE FILE
write_debian_package() {
  local tree=$2 glibc maintainer="${DEBFULLNAME:-nvmeof developers} <${DEBEMAIL:-nvmeof@example.org}>"
  lay_out_package "$tree" "$1" "$maintainer"
  glibc=$(grep -rahoE --include '*.so' --include java 'GLIBC_2\.[0-9]+' "$1/runtime" | sort -V | tail -n 1)

  mkdir "$tree/DEBIAN"
  cp "$debian_sources"/debian/{postinst,prerm,postrm} "$tree/DEBIAN"
  echo /etc/nvmeof/target.yaml >"$tree/DEBIAN/conffiles"
  (cd "$tree" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
  MAINTAINER=$maintainer awk '$1 == "Maintainer:" {$2 = ENVIRON["MAINTAINER"]} {print}' "$debian_sources/debian/control" |
    sed "s/@VERSION@/$version/; s/@ARCHITECTURE@/$(dpkg --print-architecture)/; s/@GLIBC@/${glibc#GLIBC_}/
      s/@SIZE@/$(du -sk "$tree" | cut -f 1)/" >"$tree/DEBIAN/control"
  chmod -R u+w,go-w,a+rX "$tree"
  dpkg-deb --root-owner-group -Zgzip -z6 --build "$tree" "$3" >/dev/null
}
