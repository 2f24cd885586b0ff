#!/usr/bin/env bash
# Test on N ranks per machine. For several machines set NNODES, NODE_RANK, MASTER_ADDR and PORT.
set -euo pipefail
source "$(dirname "$0")/launch.sh"
[[ ${3:-} =~ ^[1-9][0-9]*$ ]] || usage "CONFIG CHECKPOINT N [options of test.py]"
launch "$3" test.py "$1" "$2" "${@:4}"
