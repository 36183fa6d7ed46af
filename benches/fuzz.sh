#!/usr/bin/env bash
# Fuzzes voxcheck's own parsers with libFuzzer, on stable Rust. It needs sox and a C++ compiler.
# Usage: benches/fuzz.sh [SECONDS [TARGET...]], for ten minutes on each target by default; or
# benches/fuzz.sh check, to see only that the targets compile.
# What is learned and found stays in $FUZZ_DIR, target/fuzz by default.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) ||
  targets=(scenario rtvi realtime frames twilio carriers twiml sip rtp spoken pattern wav criterion)
work=$(realpath -m "${FUZZ_DIR:-target/fuzz}")
crate=(--release --manifest-path fuzz/Cargo.toml)
cp Cargo.lock fuzz/

if [[ $seconds == check ]]; then
  cargo fmt --check --manifest-path fuzz/Cargo.toml
  exec cargo check "${crate[@]}" --target-dir "${CARGO_TARGET_DIR:-target}"
fi

RUSTC_WRAPPER=$PWD/fuzz/instrument.sh \
  cargo build "${crate[@]}" --target-dir "$work/build" --features engine

# each_line FOLDER: makes an input of each line that it reads.
each_line() { split --lines 1 --suffix-length 4 - "$1/seed-"; }

# The short strings of some sources.
strings_in() { grep -rhoP --include '*.rs' '"[ !#-\[\]-~]{1,40}"' "$@" | sort -u; }

# sip_message START CSEQ [HEADER [BODY]]
sip_message() {
  printf '%s\r\nv: SIP/2.0/UDP a\r\nf: <sip:a>;tag=b\r\nt: <sip:a>;tag=b\r\ni: CALL\r\nCSeq: %s\r\n%s\r\n\r\n%b~' \
    "$1" "$2" "${3:-m: <sip:b@192.0.2.9:5>}" "${4:-}"
}

sip_call() {
  local sdp='v=0\no=- 1 1 IN IP4 a\ns=-\nc=IN IP4 192.0.2.9\nt=0 0\nm=audio 6 RTP/AVP 0 96\na=rtpmap:96 telephone-event/8000\n'
  sip_message 'SIP/2.0 401 A' '1 INVITE' 'WWW-Authenticate: Digest realm="r", nonce="n", qop="auth"'
  sip_message 'SIP/2.0 200 OK' '2 INVITE' 'c: application/sdp' "$sdp"
  sip_message 'INVITE sip:a SIP/2.0' '1 INVITE' 'c: application/sdp' "$sdp"
  sip_message 'REFER sip:a SIP/2.0' '2 REFER' 'r: <sip:a:b@c?d>'
  sip_message 'BYE sip:a SIP/2.0' '3 BYE' 'Reason: Q.850;cause=38'
}

# prepare TARGET FOLDER: puts the first inputs in the folder, and prints a dictionary.
prepare() {
  local encoding order
  case $1 in
    scenario)
      find scenarios tests -name '*.yaml' -exec cp --target-directory "$2" --backup=numbered {} +
      strings_in core/src/scenario --exclude-dir tests
      ;;
    rtvi)
      grep -hoP '"from_bot","message":\K.*(?=}$)' tests/traces/*.jsonl | split --lines 4 - "$2/seed-"
      strings_in core/src/wire
      ;;
    realtime)
      printf '{"type":"%s","delta":"AAA=","item_id":"a","call_id":"c","name":"f"}\n' session.updated \
        response.{created,audio.delta,function_call_arguments.done,done} \
        input_audio_buffer.speech_started >"$2/call"
      strings_in core/src/wire/realtime
      ;;
    frames)
      printf '\x1a\x04\x52\x02\x10\x04~\x12\x08\x0a\x02aa\x10\x80\xf7\x02~\x32\x00~\x3a\x00' >"$2/livekit"
      printf '\x12\x07\x1a\x02aa\x20\x80\x7d~\x22\x04\x0a\x02{}' >"$2/protobuf"
      echo '"RIFF"' && echo '"WAVEfmt "'
      ;;
    twilio | carriers)
      for body in '"media","media":{"payload":"/39+AA=="}' '"mark","mark":{"name":"a"}' '"clear"'; do
        echo "{\"streamSid\":\"MZ\",\"event\":$body}"
      done | each_line "$2"
      strings_in core/src/wire/carriers
      ;;
    twiml)
      printf '<Response>%s</Response>\n' '<Pause length="2"/><Redirect>a</Redirect>' \
        '<Connect><Stream url="a"><Parameter name="a" value="&amp;"/></Stream></Connect>' | each_line "$2"
      strings_in core/src/wire/carriers/twilio
      ;;
    sip)
      sip_call >"$2/call"
      strings_in src/transport/sip/signalling core/src/wire/sip
      ;;
    rtp)
      printf '\x14\x80\x00\x00%b\x00\x00\x00\x07sourcespeec' '\x01' '\x02' '\x04' '\x03' >"$2/stream"
      printf '%s\n' '"\x80\x09"'
      ;;
    spoken)
      strings_in core/src/text/tests | tr -d '"' | each_line "$2"
      strings_in core/src/text
      ;;
    pattern)
      sed -n '/^const PATTERNS/,/^";/{s/   /\n/g;p}' core/src/text/tests/pattern.rs | each_line "$2"
      strings_in core/src/text/pattern
      ;;
    wav)
      for encoding in signed:16 signed:24 unsigned:8 float:32 u-law:8 a-law:8 ima-adpcm:4 ms-adpcm:4; do
        for order in little big; do
          sox -n -r 8000 -c 2 -e "${encoding%:*}" -b "${encoding#*:}" --endian "$order" \
            "$2/$encoding-$order.wav" synth 0.005 sine 440
        done
      done
      strings_in core/src/audio/{decode,wav_header}.rs
      ;;
    criterion)
      grep -hoP '"criterion": "\K[^"]+' tests/judge-cases/*.jsonl | sort -u | each_line "$2"
      grep -rhoP '[a-z]{2,}' src/judge/criterion | sort -u | sed 's/.*/"& "/'
      ;;
    *) echo "There is no target named $1." >&2 && return 2 ;;
  esac
}

# The targets that read files write each input here.
TMPDIR=$(mktemp -d --tmpdir=/dev/shm)
export TMPDIR
trap 'rm -r "$TMPDIR"' EXIT
TIMEFORMAT='%0U s of user and %0S s of system time'

status=0
for target in "${targets[@]}"; do
  folder=$work/$target
  mkdir -p "$folder/corpus"
  prepare "$target" "$folder/corpus" >"$folder/dictionary"
  echo "==> $target"
  time FUZZ_TARGET=$target "$work/build/release/voxcheck-fuzz" "$folder/corpus" -max_len=2000 \
    -dict="$folder/dictionary" -max_total_time="$seconds" -timeout=60 -print_final_stats=1 \
    -artifact_prefix="$folder/" 2>"$folder/log" || status=1
  grep -aE 'panicked at|ERROR|Test unit written|DONE|executed_units' "$folder/log"
done
exit "$status"
