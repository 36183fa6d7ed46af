#!/usr/bin/env bash
# From the .deb and the models' archive to passing checks, under a real systemd with no network.
# It needs root for the namespaces, the profile's models, and the bot that scripts/test installs.
# Usage: benches/air_gap/run.sh [cpu|tiny] [BINARY]. With tiny, no judge gives the verdict.

[[ ${OWN_MOUNTS:-} ]] || OWN_MOUNTS=1 exec unshare --mount "$0" "$@"
profile=${1:-cpu} binary=${2:+$(realpath "$2")}
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"
# shellcheck source=benches/air_gap/machine.sh
source benches/air_gap/machine.sh

work=$(mktemp -d)
checks=/etc/voxcheck/checks units=/etc/systemd/system examples=/usr/share/voxcheck

finish() {
  local code=$?
  set +e
  if ((code != 0)); then
    tail -n 20 "$work"/*.log
    [[ -z ${init:-} ]] || inside journalctl --no-pager --lines 40
  fi
  stop_servers
  [[ -z ${supervisor:-} ]] || halt
  rm -rf --one-file-system "$work"
}
trap finish EXIT

# put FILE: writes standard input to that file of the machine.
put() {
  inside install -D -m 644 /dev/stdin "$1" < <(cat)
}

property() {
  inside systemctl show --value --property "$2" "$1"
}

# has_logged CHECK TEXT [TIMES]
has_logged() {
  (($(inside journalctl --unit "voxcheck-check@$1" | grep -cF "$2") >= ${3:-1}))
}

prepare() {
  packaging/build --out "$work/media" ${binary:+--binary "$binary"}
  "${binary:-voxcheck}" models export --profile "$profile" "$work/media/models.tar"
}

install_and_import() {
  [[ $(inside ls /sys/class/net) == lo ]]
  inside sh -c 'dpkg --install /media/voxcheck_*.deb'
  inside sh -c 'umask 077; voxcheck models import /media/models.tar --models-dir /var/lib/voxcheck/models'
  inside cp "$examples/capital.yaml" "$checks"
  if [[ $profile == tiny ]]; then
    inside sed -i 's/eval: .*/text_contains: Berlin/' "$checks/capital.yaml"
    inside sed -i 's/^#* *profile = .*/profile = "tiny"/' /etc/voxcheck/voxcheck.toml
  fi
}

call_through_the_socket() {
  inside systemctl enable --now voxcheck.socket
  [[ $(property voxcheck ActiveState) == inactive ]]
  inside useradd --create-home --skel /var/empty --groups voxcheck alice
  [[ -z $(inside ls -A /home/alice) ]]
  eventually inside curl --silent --output /dev/null http://127.0.0.1:7860/
  inside runuser --user alice -- voxcheck run "$checks/capital.yaml" --verbose \
    --bot-url ws://127.0.0.1:7860/ws --daemon /run/voxcheck/voxcheck.sock --out /home/alice/out
  inside cat /home/alice/out/results.jsonl | jq --compact-output '{engines, clock}'
  [[ $(property voxcheck ActiveState) == active ]]
  inside systemd-analyze security voxcheck.service | tail -n 1
}

check_a_scenario_and_a_manifest() {
  put "$checks/capital.conf" <<<'BOT_URL=ws://127.0.0.1:7860/ws'
  inside systemctl start voxcheck-check@capital
  put "$checks/scenarios/greeting.yaml" <<<'{name: greeting, turns: [{expect: [{event: response}]}]}'
  put "$checks/spawned.yaml" <<YAML
spawn: voxcheck demo-bot --port {port} --profile $profile --models-dir /var/lib/voxcheck/models
suite: [{bot: spawned.yaml, scenarios: [greeting]}]
YAML
  inside systemctl start voxcheck-check@spawned
  eventually has_logged capital "check capital passed"
  eventually has_logged spawned "check spawned passed"
  inside journalctl --no-pager --no-hostname --identifier voxcheck-check
}

check_a_bot_that_never_answers() {
  serve python3 benches/air_gap/sink.py 7861 "$work/bot-got"
  serve python3 benches/air_gap/sink.py 7862 "$work/webhook-got"
  inside cp "$checks/capital.yaml" "$checks/silent.yaml"
  put "$checks/silent.conf" <<<$'BOT_URL=ws://127.0.0.1:7861/ws\nFLAGS=--connect-timeout 600'
  put /etc/voxcheck/credentials/silent.headers <<<'Authorization: Bearer open-sesame'
  put /etc/voxcheck/credentials/alert.curlrc <<<'url = "http://127.0.0.1:7862/"'
  inside cp "$examples/voxcheck-alert@.service" "$units"
  inside install -D -m 644 -t "$units/voxcheck-check@.service.d" "$examples/on-failure.conf"
  put "$units/voxcheck-check@silent.service.d/short.conf" <<<$'[Service]\nTimeoutStartSec=3s'
  put "$units/voxcheck-check@silent.timer.d/often.conf" \
    <<<$'[Timer]\nOnActiveSec=1s\nOnUnitInactiveSec=1s\nRandomizedDelaySec=0'
  inside systemctl daemon-reload
  inside systemctl enable --now voxcheck-check@silent.timer
  eventually has_logged silent "check silent timed out" 2
  eventually grep -qs "check silent timed out" "$work/webhook-got"
  eventually grep -qs "Bearer open-sesame" "$work/bot-got"
  inside systemctl stop voxcheck-check@silent.{timer,service}
  inside journalctl --no-pager --no-hostname --unit voxcheck-check@silent --priority err
  if inside sh -c 'journalctl | grep -rl open-sesame - /var/lib/private /var/lib/voxcheck --exclude-dir models'; then
    echo "The token was written down." >&2
    return 1
  fi
}

status_of() {
  inside curl --silent --output /dev/null --write-out '%{http_code}' "$@"
}

serve_metrics_with_a_token() {
  local url=http://127.0.0.1:9465/metrics token=a-token-that-only-root-can-read
  put /etc/voxcheck/credentials/daemon.token <<<"$token"
  put "$units/voxcheck.service.d/token.conf" \
    <<<$'[Service]\nLoadCredential=token:/etc/voxcheck/credentials/daemon.token'
  inside sed -i 's/^#listen = .*/listen = "0.0.0.0:9465"/' /etc/voxcheck/voxcheck.toml
  inside systemctl daemon-reload
  inside systemctl restart voxcheck
  [[ $(status_of "$url") == 401 ]]
  inside curl --silent --header "Authorization: Bearer $token" "$url" | grep 'last_success.*capital'
}

has_come_back() {
  [[ $(property voxcheck NRestarts) == 1 && $(property voxcheck ActiveState) == active ]]
}

freeze_the_daemon() {
  inside install -D -m 644 -t "$units/voxcheck.service.d" "$examples/gpu.conf"
  put "$units/voxcheck.service.d/short.conf" <<<$'[Service]\nWatchdogSec=3s\nTimeoutAbortSec=1s'
  inside systemctl daemon-reload
  inside systemctl restart voxcheck
  sleep 4
  [[ $(property voxcheck NRestarts) == 0 ]]
  inside systemctl kill --kill-who main --signal STOP voxcheck
  eventually has_come_back
  inside journalctl --no-hostname --unit voxcheck | grep -F "Watchdog timeout"
}

upgrade_and_purge() {
  inside sh -c 'dpkg --install /media/voxcheck_*.deb'
  inside systemctl is-active voxcheck.socket
  inside dpkg --purge voxcheck
  [[ $(property voxcheck ActiveState) != active && -z $(inside find "$units" -xtype l -name 'voxcheck*') ]]
  inside test -d /var/lib/voxcheck/models/onnxruntime
}

install_the_tarball() {
  inside sh -c 'tar -xf /media/voxcheck-*-linux.tar.gz -C /usr/local --strip-components 1 --no-overwrite-dir'
  inside systemd-sysusers voxcheck.conf
  inside systemd-tmpfiles --create voxcheck.conf
  inside cp /usr/local/share/voxcheck/voxcheck.toml /etc/voxcheck/
  inside sed -i "s/^#* *profile = .*/profile = \"$profile\"/" /etc/voxcheck/voxcheck.toml
  inside rm -r "$units/voxcheck.service.d"
  inside systemctl daemon-reload
  inside systemctl start voxcheck-check@spawned
}

step "Install the tools" install_packages jq mmdebstrap procps systemd-container
step "Make a minimal Debian" make_base
step "Pack voxcheck and its models" prepare
step "Boot" boot
BOT_MODELS=$tools/bot-models serve "$tools/pipecat-1.19.0/venv/bin/python" \
  tests/bots/pipecat/bot.py -t eval --host 127.0.0.1 --port 7860
step "Install the .deb, and import the models" install_and_import
step "Call a Pipecat bot through the socket" call_through_the_socket
step "Check a scenario and a manifest" check_a_scenario_and_a_manifest
step "Check a bot that never answers" check_a_bot_that_never_answers
step "Serve metrics with a token" serve_metrics_with_a_token
step "Freeze the daemon, with the GPU drop-in" freeze_the_daemon
step "Upgrade, and purge" upgrade_and_purge
step "Install the tarball, and check again" install_the_tarball
