# Build from the repository's root. docs/containers.md describes the pattern that all images share.
ARG BASE_IMAGE=python:3.12-slim-bookworm
FROM ${BASE_IMAGE}

RUN useradd --uid 1000 --home-dir /cache orch && install -d --owner orch /cache
ENV PYTHONPATH=/app ORCH_CACHE=/cache ORCH_PROBE_SOCKET=/tmp/probe.sock NUMBA_CACHE_DIR=/cache/numba
HEALTHCHECK --interval=10s --start-period=60m CMD ["python", "-m", "orch_common.probe"]

# Mesa draws on a CPU. Its version changes pixels, which is why the base is Debian 12.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri \
 && rm -rf /var/lib/apt/lists/*

COPY services/sim/requirements.txt /app/
RUN pip install --no-cache-dir --require-hashes --no-deps --requirement /app/requirements.txt

COPY services/common/orch_common /app/orch_common
COPY services/sim/orch_sim /app/orch_sim
USER orch
ENTRYPOINT ["python", "-m", "orch_sim"]
