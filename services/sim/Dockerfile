# Build from the repository's root. docs/containers.md describes the pattern that all images share.
ARG BASE_IMAGE=python:3.12-slim-bookworm
FROM ${BASE_IMAGE}

RUN useradd --uid 1000 --home-dir /cache orch && install -d --owner orch /cache
ENV PYTHONPATH=/app ORCH_CACHE=/cache ORCH_PROBE_SOCKET=/tmp/probe.sock
HEALTHCHECK --interval=10s --start-period=60m CMD ["python", "-m", "orch_common.probe"]

# Mesa draws on a CPU. Its version changes pixels, which is why the base is Debian 12.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri \
 && rm -rf /var/lib/apt/lists/*

COPY services/sim/requirements.txt /app/
# robosuite's other robots and its Bullet data, 450 MB, are never loaded.
RUN pip install --no-cache-dir --no-compile --require-hashes --no-deps -r /app/requirements.txt \
 && cd "$(python -c 'import site; print(site.getsitepackages()[0])')" \
 && find robosuite/models/assets/robots -mindepth 1 -maxdepth 1 ! -name panda -exec rm -r {} + \
 && rm -r robosuite/models/assets/bullet_data \
 && python -m compileall -q -j 0 -x '/tests?/' .

COPY services/common/orch_common /app/orch_common
COPY services/sim/orch_sim /app/orch_sim
USER orch
ENTRYPOINT ["python", "-m", "orch_sim"]
