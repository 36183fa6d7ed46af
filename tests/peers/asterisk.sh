#!/usr/bin/env bash
# Asterisk on loopback, with the settings in asterisk/.
# Usage: asterisk.sh unpack ROOT, or asterisk.sh start ROOT STATE. All paths are absolute.
# STATE holds greeting.wav, at 8 kHz, and server.pem, a certificate with its key.
set -euo pipefail
root=$2

# Debian 12 has no Asterisk, so it comes from unstable with its libraries. Nothing is installed.
unpack() {
  local work mirror package
  work=$(mktemp -d)
  mkdir -p "$work"/{lists/partial,cache/archives/partial,none} "$root.part"
  touch "$work/status"
  # shellcheck disable=SC2016 # apt fills this in
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >"$work/sources"
  local apt=(apt-get -qq -o Debug::NoLocking=1 -o Acquire::Languages=none
    -o "Dir::State::lists=$work/lists" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work/cache"
    -o "Dir::Etc::sourcelist=$work/sources" -o "Dir::Etc::sourceparts=$work/none")
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends asterisk asterisk-modules
  for package in "$work"/cache/archives/*.deb; do dpkg-deb -x "$package" "$root.part"; done
  mv "$root.part" "$root"
  rm -r "$work"
}

start() {
  export STATE=$1
  local libraries=$root/usr/lib/x86_64-linux-gnu folder
  mkdir -p "$STATE"/{etc,keys}
  cp "$(dirname "$0")"/asterisk/* "$STATE/etc"
  sed -i "s|= STATE|= $STATE|" "$STATE/etc/pjsip.conf"
  {
    printf '[options]\nverbose = 3\n[directories]\nastetcdir => %s\n' "$STATE/etc"
    printf 'astmoddir => %s\nastdatadir => %s\n' "$libraries/asterisk/modules" "$root/usr/share/asterisk"
    for folder in varlib db key spool run log cache; do echo "ast${folder}dir => $STATE"; done
  } >"$STATE/etc/asterisk.conf"
  exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries:$root/usr/lib" \
    "$root/usr/sbin/asterisk" -f -n -C "$STATE/etc/asterisk.conf"
}

case $1 in
unpack) [[ -d $root ]] || unpack ;;
start) start "$3" ;;
esac
