#!/usr/bin/env bash
#SBATCH --job-name=voxcheck-bench
#SBATCH --ntasks=4
#SBATCH --time=00:30:00
# One bench, shared among this job's tasks and then merged. Submit it from a folder that all nodes
# see: sbatch bench.sbatch SCENARIO --bot-url URL --calls 400 --concurrency 64 [FLAG...]
set -euo pipefail

out=bench-$SLURM_JOB_ID
# Time for each task to load its voice and make its warm-up call.
start=$(($(date +%s) + ${LEAD_SECONDS:-60}))

# A shard may miss a limit that the whole keeps, so only the merge decides.
# shellcheck disable=SC2016 # each task expands its own number
srun --kill-on-bad-exit=0 --wait=0 bash -c 'exec voxcheck bench "$@" --out "$0/shard-$SLURM_PROCID"' \
  "$out" "$@" --shard auto --start-at "$start" || true
voxcheck merge "$out"/shard-* --out "$out/all"
