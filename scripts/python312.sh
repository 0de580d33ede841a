#!/usr/bin/env bash
# LeRobot needs Python 3.12. uv downloads one by itself where it can; a machine with micromamba may be
# one where it cannot, so there this takes it from conda-forge, into the folder where orch looks.
set -euo pipefail
cd "$(dirname "$0")/.."
prefix="$(.venv/bin/python -c 'from orch_common.cache import cache_dir; print(cache_dir())')/python3.12"
if [ -x "$prefix/bin/python3.12" ] || .venv/bin/uv python find --system 3.12 >/dev/null 2>&1; then
  exit 0
elif command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$prefix" -c conda-forge python=3.12
fi
