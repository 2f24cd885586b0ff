# Shared by the launch scripts, which source it.
TOOLS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# PYTHON if set, else the active environment if it has OcularZoo, else the one that `make` creates.
if [[ -z ${PYTHON:-} ]]; then
    PYTHON=python3
    if ! python3 -I -c "import ocularzoo" 2>/dev/null && [[ -x $TOOLS/../.venv/bin/python ]]; then
        PYTHON=$TOOLS/../.venv/bin/python
    fi
fi

usage() {
    echo "usage: $0 $1" >&2
    exit 2
}

# launch RANKS SCRIPT [ARGUMENTS...]: on GPUs with NCCL, or else on the CPU with gloo.
launch() {
    local port=${PORT:-${MASTER_PORT:-}}
    local meeting=(
        --nnodes="${NNODES:-1}"
        --node-rank="${NODE_RANK:-0}"
        --master-addr="${MASTER_ADDR:-127.0.0.1}"
        --master-port="${port:-29500}"
    )
    if [[ ${NNODES:-1} == 1 && -z $port ]]; then # on any free port, so that runs can share a machine
        meeting=(--standalone --local-addr=127.0.0.1)
    fi
    exec "$PYTHON" "$TOOLS/launch.py" "${meeting[@]}" --nproc-per-node="$1" \
        -- "$TOOLS/$2" "${@:3}" --launcher pytorch
}
