#!/usr/bin/env bash
# Fetches the first of a profile's files while voxcheck is still being built. It may be ended at any
# time: `voxcheck models pull` goes on from there, and verifies every byte.

set -euo pipefail
catalogue=$(dirname "$0")/../models/catalogue.toml
store=${VOXCHECK_MODELS:-${XDG_DATA_HOME:-$HOME/.local/share}/voxcheck/models}
hub=${HF_ENDPOINT:-https://huggingface.co}
profile=${VOXCHECK_PROFILE:-cpu}
# No more than the judge will take once it is converted.
room=6000000000

# model_for ROLE: the profile's model.
model_for() {
  awk -F '"' -v section="[profiles.${profile,,}]" -v key="$1 = " \
    '/^\[/ { here = $0 == section } here && $1 == key { print $2 }' "$catalogue"
}

# files_of MODEL: the size of each, and its path on the hub.
files_of() {
  awk -F '"' -v model="$1" '
    $1 == "name = " { here = $2 == model }
    $1 == "source.hub.repository = " { repository = $2 }
    $1 == "source.hub.revision = " { revision = $2 }
    here && $1 == "  { path = " {
      split($3, words, /[ ,]+/)
      print words[4], repository "/resolve/" revision "/" $2
    }' "$catalogue"
}

for role in voice whisper judge; do
  model=$(model_for $role)
  downloads=$store/.work/$model/downloads
  [[ -n $model && ! -e $store/$model && ! -e $downloads/converted ]] || continue
  mkdir -p "$downloads"
  while read -r size path; do
    (((room -= size) >= 0)) || exit 0
    file=$downloads/${path##*/}
    [[ $(stat -c %s "$file" 2>/dev/null) != "$size" ]] || continue
    # The token goes by standard input, where other users cannot read it.
    flock --nonblock "$store/.work/$model.lock" \
      curl --fail --silent --show-error --location --header @- --continue-at - --output "$file" \
      "${hub%/}/$path" <<<"${HF_TOKEN:+Authorization: Bearer $HF_TOKEN}"
  done < <(files_of "$model")
done
