#!/usr/bin/env bash
# `kernelite batch` as a Slurm job array, with a shard for each task:
#
#   sbatch --array=1-8 --gpus=1 --time=4:00:00 batch.sbatch all --model openai/gpt-6.2-sol --out runs/a
#   kernelite report runs/a
#
# A task that is pre-empted or runs out of time goes back into the queue, and resumes. To run some
# shards again, say how many there are in all: SHARDS=8 sbatch --array=3,5 …
# KERNELITE names the program, if it is not on the PATH.
#
#SBATCH --job-name=kernelite
#SBATCH --output=kernelite-%A_%a.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
set -u
: "${SLURM_ARRAY_TASK_ID:?start this with sbatch --array=1-N}"

# An array may count from 0.
offset=$((SLURM_ARRAY_TASK_MIN == 0))
shard=$((SLURM_ARRAY_TASK_ID + offset))/${SHARDS:-$((SLURM_ARRAY_TASK_MAX + offset))}
echo "Shard $shard on $HOSTNAME, start $((${SLURM_RESTART_COUNT:-0} + 1))" >&2

# In the background, since a shell runs no trap while it waits for a command in front.
"${KERNELITE:-kernelite}" batch --shard "$shard" "$@" &
search=$!

# Slurm requeues a job that it pre-empts, but not one that reaches its time limit.
out_of_time=false
trap 'out_of_time=true; kill "$search"' USR1
trap 'kill "$search"' TERM

# A trap ends the wait early. Once the search is gone, another wait gives its status.
while kill -0 "$search" 2>/dev/null; do wait "$search"; done
wait "$search"
status=$?

if $out_of_time && ((status == 130)); then
  scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit "$status"
