#!/bin/sh
# Installs the pinned dependencies and Footnote itself into .venv. `make` runs this.
set -eu
torch=$(sed -n 's/^\(torch==[0-9.]*\).*/\1/p' deploy/requirements.txt)

install() { .venv/bin/pip install --quiet --disable-pip-version-check "$@"; }

# On Linux, PyPI's torch brings several gigabytes of CUDA libraries, which only a GPU can use.
wants_cpu_build() { [ "$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; }

install_cpu_build() {
    install --no-deps "$torch+cpu" 2>/dev/null ||
        install --no-deps --timeout 10 --retries 1 --index-url https://download.pytorch.org/whl/cpu "$torch+cpu" 2>/dev/null
}

echo "Downloading PyTorch and $(grep -c '==' deploy/requirements.txt) pinned packages into .venv, where they take about 2 GB of disk."
echo "[1/3] PyTorch"
if ! wants_cpu_build; then
    [ "$(uname)" != Linux ] || echo "      This machine has a GPU, so it gets the CUDA build: about 3 GB more."
    install "$torch"
elif ! install_cpu_build; then
    echo "      The CPU build is out of reach (download.pytorch.org), so this takes the CUDA build: about 3 GB more."
    install "$torch"
fi
echo "[2/3] The other packages (a few minutes)"
install --requirement deploy/requirements.txt
echo "[3/3] Footnote"
install --no-deps --editable .
