#!/usr/bin/env bash
# Train under Slurm. Set GPUS (all ranks), GPUS_PER_NODE, CPUS_PER_TASK and SRUN_ARGS as needed;
# with GPUS_PER_NODE=0 the ranks run on CPUs.
set -euo pipefail
source "$(dirname "$0")/launch.sh"
(($# >= 3)) || usage "PARTITION JOB_NAME CONFIG [options of train.py]"

GPUS=${GPUS:-4}
GPUS_PER_NODE=${GPUS_PER_NODE:-$((GPUS < 4 ? GPUS : 4))}
request=(--partition="$1" --job-name="$2" --ntasks="$GPUS" --cpus-per-task="${CPUS_PER_TASK:-5}")
if ((GPUS_PER_NODE > 0)); then
    request+=(--gres="gpu:$GPUS_PER_NODE" --ntasks-per-node="$GPUS_PER_NODE")
else
    export CUDA_VISIBLE_DEVICES=
fi
# SRUN_ARGS is split into words on purpose.
exec srun "${request[@]}" --kill-on-bad-exit=1 ${SRUN_ARGS:-} \
    "$PYTHON" -u "$TOOLS/train.py" "${@:3}" --launcher slurm
