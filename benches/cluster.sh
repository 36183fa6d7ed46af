#!/usr/bin/env bash
# Runs cluster/bench.sbatch as four tasks under a Slurm of its own, and holds the merged percentiles
# against the pooled samples. Checks cluster/job.yaml against Kubernetes's schema. It needs root.

# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

check_the_job() {
  [[ -x $tools/kubernetes/bin/kubernetes-validate ]] || {
    python3 -m venv "$tools/kubernetes"
    "$tools/kubernetes/bin/pip" install --quiet kubernetes-validate
  }
  "$tools/kubernetes/bin/kubernetes-validate" --strict cluster/job.yaml
}

start_slurm() {
  mkdir state spool
  mungekey --keyfile munge.key
  munged --force --key-file munge.key --socket "$PWD/munge.sock" --pid-file munge.pid \
    --log-file munge.log --seed-file munge.seed
  export SLURM_CONF=$PWD/slurm.conf
  cat >"$SLURM_CONF" <<CONF
ClusterName=voxcheck
SlurmctldHost=$(hostname -s)(127.0.0.1)
AuthInfo=socket=$PWD/munge.sock
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/pgid
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
CONF
  slurmctld -D &>slurmctld.log &
  slurmd -D &>slurmd.log &
  timeout 60 sh -c 'until sinfo --noheader | grep -q idle; do sleep 1; done' || { tail ./*.log && false; }
}

bench_under_slurm() {
  local project=$PWD
  PATH=$(realpath "${CARGO_TARGET_DIR:-target}/release"):$PATH:/usr/sbin
  export VOXCHECK_PROFILE=tiny LEAD_SECONDS=20
  cd "$(mktemp -d)"
  start_slurm
  command voxcheck demo-bot --timing-only --port 7870 >/dev/null &
  sbatch --wait --output job.log "$project/cluster/bench.sbatch" "$project/benches/scenarios/turns.yaml" \
    --bot-url ws://127.0.0.1:7870/ws --calls 16 --concurrency 8 || { cat job.log && false; }
  local pooled merged
  pooled=$(jq --compact-output --slurp '[.[].calls[].figures.voice_to_voice_ms[]] | sort
    | [length, .[(length * (50, 95, 99, 100) / 100 | ceil) - 1]]' bench-*/shard-*/bench.json)
  merged=$(jq --compact-output '.bench.voice_to_voice_ms | [.count, .p50, .p95, .p99, .max]' \
    bench-*/all/summary.json)
  echo bench-*/shard-*
  printf 'count, p50, p95, p99 and max\n  pooled: %s\n  merged: %s\n' "$pooled" "$merged"
  [[ $pooled == "$merged" ]]
}

if [[ ${1:-} == --isolated ]]; then
  bench_under_slurm
  exit
fi
step "Install Slurm" install_packages jq munge slurm-wlm
step "Check the Job" check_the_job
# Slurm listens on every address.
step "Bench under Slurm" tests/peers/isolate.sh benches/cluster.sh --isolated
