# shellcheck shell=bash
# shellcheck disable=SC2154 # `version`, `work` and `out` come from build
# Makes a .deb of a staged folder. Sourced after packaging/common.sh.

# Who builds the package: from Debian's variables, else Git's settings, else the account.
maintainer() {
  local name address
  name=${DEBFULLNAME:-$(git config user.name 2>/dev/null || id -un)}
  address=${DEBEMAIL:-${EMAIL:-$(git config user.email 2>/dev/null || echo "$(id -un)@$(uname -n)")}}
  # DEBEMAIL may be `Name <address>`.
  if [[ $address =~ ^(.*[^ ])\ *\<(.*)\>$ ]]; then
    name=${DEBFULLNAME:-${BASH_REMATCH[1]}} address=${BASH_REMATCH[2]}
  fi
  [[ $name != *[[:cntrl:]\<\>]* && $address =~ ^[^[:space:]\<\>@]+@[^[:space:]\<\>@]+$ ]] ||
    refuse "${name@Q} at ${address@Q} cannot be the maintainer; set DEBFULLNAME and DEBEMAIL"
  echo "$name <$address>"
}

# What a file links, by Debian's names. A GPU toolkit's library may belong to no package.
linked_packages() {
  install -D /dev/null "$work/debian/control"
  (cd "$work" && dpkg-shlibdeps -O --ignore-missing-info --warnings=0 "$1") |
    sed -n 's/^shlibs:Depends=//p'
}

# pack_deb NAME FILE [NEEDS]: packs the folder NAME, to depend on NEEDS and on what FILE links.
pack_deb() {
  local name=$1 root=$work/$1 architecture linked size file
  architecture=$(dpkg --print-architecture)
  linked=$(linked_packages "$name/$2")
  size=$(du -sk --apparent-size --exclude DEBIAN "$root" | cut -f 1)
  (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
  cat - "packaging/debian/$name.control" >"$root/DEBIAN/control" <<END
Package: $name
Version: $version
Architecture: $architecture
Maintainer: $(maintainer)
Installed-Size: $size
Section: devel
Priority: optional
Depends: ${3:+$3, }$linked
END
  file=$out/${name}_${version}_$architecture.deb
  dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$file" >/dev/null
  echo "$file"
}
