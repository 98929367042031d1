#!/bin/sh
# Pins what pyproject.toml asks for, for every platform, keeping the pins that still fit. `make lock` runs this.
set -eu
torch="torch==2.13.0"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# Which CUDA packages are needed, if any, depends on the torch build that install.sh picks.
resolve() {
    output=$1
    shift
    cat deploy/requirements*.txt >"$scratch/resolved.txt" 2>/dev/null || true
    .venv/bin/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --system-certs \
        --no-header --no-annotate --output-file "$scratch/resolved.txt" "$@"
    grep -Ev '^(nvidia-|cuda-|triton==)' "$scratch/resolved.txt" >"$scratch/$output"
}

echo "$torch" >"$scratch/torch.txt"
resolve all.txt --constraint "$scratch/torch.txt" --extra dev
resolve runtime.txt --constraint "$scratch/all.txt"

header="# Made by \`make lock\` from pyproject.toml."
{ echo "$header"; cat "$scratch/runtime.txt"; } >deploy/requirements.txt
{ echo "$header Goes on top of requirements.txt."; grep -Fxv -f "$scratch/runtime.txt" "$scratch/all.txt"; } >deploy/requirements-dev.txt
