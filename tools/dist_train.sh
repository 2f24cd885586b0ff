#!/usr/bin/env bash
# Train on N ranks per machine. For several machines set NNODES, NODE_RANK, MASTER_ADDR and PORT.
set -euo pipefail
source "$(dirname "$0")/launch.sh"
[[ ${2:-} =~ ^[1-9][0-9]*$ ]] || usage "CONFIG N [options of train.py]"
launch "$2" train.py "$1" "${@:3}"
