#!/usr/bin/env bash
# A baresip phone on loopback that answers by itself and plays FOLDER/greeting.wav, at 8 kHz.
# It takes TLS at PORT + 1, with FOLDER/server.pem. Usage: baresip.sh FOLDER PORT ACCOUNT
set -euo pipefail
folder=$1
state=$(mktemp -d -p "$folder")
cat >"$state/config" <<END
sip_listen 127.0.0.1:$2
sip_certificate $folder/server.pem
net_interface 127.0.0.1
dns_server 127.0.0.1:22053
audio_source aufile,$folder/greeting.wav
audio_player aubridge,nil
audio_alert aubridge,nil
module_path /usr/lib/baresip/modules
module g711.so
module aufile.so
module aubridge.so
module srtp.so
module_tmp account.so
module_app menu.so
END
echo "$3;answermode=auto" >"$state/accounts"
exec stdbuf -oL baresip -4 -s -f "$state"
