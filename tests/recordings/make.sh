#!/usr/bin/env bash
# Makes the files beside it, so that the tests need no encoder. Each holds the sweep of mod.rs.
# It needs ffmpeg 6 or later with libopus and libvorbis, and Python's mutagen.

set -euo pipefail
cd "$(dirname "$0")/files"

sweep='0.25*sin(2*PI*(200*t+4000*t*t))'

# encode NAME HERTZ OPTION...
encode() {
  ffmpeg -v error -y -f lavfi -i "aevalsrc=$sweep:s=$2:d=0.3" "${@:3}" -bitexact "$1"
}

encode aac.m4a 44100 -c:a aac -b:a 48k
encode aac-fragments.m4a 16000 -c:a aac -b:a 48k -movflags +delay_moov -frag_duration 100000
encode aac.mka 16000 -c:a aac -b:a 48k
encode aac-after-video.mp4 16000 -f lavfi -i color=s=16x16:d=0.3:r=10 -map 1 -map 0 -c:v mpeg4 -b:a 48k
encode alac.m4a 8000 -c:a alac -sample_fmt s16p
encode opus.ogg 48000 -c:a libopus -b:a 48k
encode opus-short-frames.ogg 48000 -c:a libopus -b:a 96k -frame_duration 2.5
encode opus-voice.ogg 8000 -c:a libopus -b:a 16k -application voip -frame_duration 60
encode opus.mp4 48000 -c:a libopus -b:a 48k
encode opus-left.webm 16000 -c:a libopus -b:a 64k -af 'pan=stereo|c0=c0'
# As a browser records: no lengths, and no index.
encode opus-live.webm 48000 -c:a libopus -b:a 48k -live 1
encode vorbis.webm 8000 -c:a libvorbis -q:a 6
encode wideband.g722 16000 -c:a g722
encode g722.wav 16000 -c:a g722

# As Apple's programs state the delay: in a tag, with no edit list.
encode aac-tagged.m4a 16000 -c:a aac -b:a 48k -use_editlist 0
python3 - <<'PYTHON'
from mutagen.mp4 import MP4

file = MP4("aac-tagged.m4a")
file["----:com.apple.iTunes:iTunSMPB"] = b" 00000000 00000400 00000140 00000000000012C0"
file.save(padding=lambda _: 0)
PYTHON
