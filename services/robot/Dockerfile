# Build from the repository's root. docs/containers.md describes the pattern that all images share.
ARG BASE_IMAGE=python:3.12-slim-bookworm
FROM ${BASE_IMAGE}

RUN useradd --uid 1000 --home-dir /cache orch && install -d --owner orch /cache
ENV PYTHONPATH=/app ORCH_CACHE=/cache ORCH_PROBE_SOCKET=/tmp/probe.sock
HEALTHCHECK --interval=10s --start-period=60m CMD ["python", "-m", "orch_common.probe"]

COPY services/robot/requirements.txt /app/
RUN pip install --no-cache-dir --require-hashes --no-deps --requirement /app/requirements.txt

COPY services/common/orch_common /app/orch_common
COPY services/robot/orch_robot /app/orch_robot
USER orch
ENTRYPOINT ["python", "-m", "orch_robot"]
