# `docker compose up`, then `orch sweep`. docs/containers.md lists the variables.
name: orch

x-service: &service
  init: true
  restart: on-failure:5
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  pull_policy: never

x-build: &build
  context: .
  network: ${ORCH_BUILD_NETWORK:-default}
  args:
    BASE_IMAGE: ${ORCH_BASE_IMAGE:-python:3.12-slim-bookworm}

# Without TLS inside the project's own network. Its ports are published on loopback only.
x-environment: &environment
  ORCH_LISTEN: 0.0.0.0:50051
  ORCH_INSECURE: "1"
  # Docker before 28 lets machines on the LAN reach ports that are published on loopback.
  ORCH_SUBNET_ONLY: ${ORCH_SUBNET_ONLY:-1}
  # Passed on if they are set.
  HF_ENDPOINT:
  HF_HUB_DISABLE_XET:
  HF_HUB_DOWNLOAD_TIMEOUT:
  HF_HUB_ETAG_TIMEOUT:
  HF_HUB_OFFLINE:

services:
  sim:
    <<: *service
    image: orch-sim
    build: { <<: *build, dockerfile: services/sim/Dockerfile }
    environment:
      <<: *environment
      ORCH_OPTIONS: ${ORCH_SIM_OPTIONS:-}
      ORCH_LIBERO_ASSETS: ${ORCH_LIBERO_ASSETS:+/libero-assets}
    ports: ["127.0.0.1:${ORCH_SIM_PORT:-50071}:50051"]
    labels: { orch.address: "127.0.0.1:${ORCH_SIM_PORT:-50071}" }
    volumes:
      - sim-cache:/cache
      - ${ORCH_LIBERO_ASSETS:-nothing}:/libero-assets:ro
      - ${ORCH_TASKS:-nothing}:/tasks:ro

  # ORCH_POLICY is scripted, openvla, vla_jepa, or any image. Ours are built if they are missing.
  policy:
    <<: *service
    image: ${ORCH_POLICY:-scripted}
    pull_policy: ${ORCH_PULL_POLICY:-missing}
    build: { <<: *build, dockerfile: "docker/policies/${ORCH_POLICY:-scripted}/Dockerfile" }
    environment:
      <<: *environment
      ORCH_OPTIONS: ${ORCH_POLICY_OPTIONS:-}
      ORCH_SUITES: ${ORCH_SUITES:-}
      # Not your own HF_TOKEN, since the image may be anyone's.
      HF_TOKEN: ${ORCH_POLICY_HF_TOKEN:-}
    ports: ["127.0.0.1:${ORCH_POLICY_PORT:-50072}:50051"]
    labels: { orch.address: "127.0.0.1:${ORCH_POLICY_PORT:-50072}" }
    volumes:
      - policy-cache:/cache
      - ${ORCH_CHECKPOINTS:-nothing}:/checkpoints:ro

  asr:
    <<: *service
    image: orch-asr
    build: { <<: *build, dockerfile: services/asr/Dockerfile }
    environment:
      <<: *environment
      ORCH_OPTIONS: ${ORCH_ASR_OPTIONS:-}
    ports: ["127.0.0.1:${ORCH_ASR_PORT:-50073}:50051"]
    labels: { orch.address: "127.0.0.1:${ORCH_ASR_PORT:-50073}" }
    volumes:
      - speech-cache:/cache
      - ${ORCH_CHECKPOINTS:-nothing}:/checkpoints:ro

  # Piper is under the GPL, so this image is built only on request: `--profile tts`.
  tts:
    <<: *service
    profiles: [tts]
    image: orch-tts
    build: { <<: *build, dockerfile: services/tts/Dockerfile }
    environment:
      <<: *environment
      ORCH_OPTIONS: ${ORCH_TTS_OPTIONS:-}
    ports: ["127.0.0.1:${ORCH_TTS_PORT:-50074}:50051"]
    labels: { orch.address: "127.0.0.1:${ORCH_TTS_PORT:-50074}" }
    volumes:
      - speech-cache:/cache

  # It needs the operator's terminal: `docker compose run --rm --service-ports robot`.
  # Without an orch.address label, a sweep neither finds nor restarts it by itself.
  robot:
    <<: *service
    profiles: [robot]
    restart: "no"
    stdin_open: true
    tty: true
    image: orch-robot
    build: { <<: *build, dockerfile: services/robot/Dockerfile }
    environment:
      <<: *environment
      ORCH_OPTIONS: config=/robot/robot.toml recordings=/robot/recordings
      HF_LEROBOT_CALIBRATION: /robot/calibration
    ports: ["127.0.0.1:${ORCH_ROBOT_PORT:-50075}:50051"]
    devices: ["${ORCH_ROBOT_DEVICE:-/dev/ttyACM0}", "${ORCH_ROBOT_CAMERA:-/dev/video0}"]
    group_add: [dialout, video]
    volumes: ["${ORCH_ROBOT_FOLDER:-./robot}:/robot"]

volumes:
  sim-cache:
  policy-cache:
  speech-cache:
  # Stands in for a folder that was not named.
  nothing:
