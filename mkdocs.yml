site_name: orch
site_description: Evaluate robot policies in closed loop
strict: true
theme:
  name: readthedocs
  highlightjs: false
validation:
  anchors: warn
  omitted_files: warn
nav:
  - Start: index.md
  - Evaluating:
      - sweeps.md
      - own-policy.md
      - policies.md
      - scripted-policy.md
      - containers.md
      - cluster.md
  - Worlds:
      - libero.md
      - libero-protocols.md
      - simulators.md
      - robot.md
      - sdk.md
      - speech.md
      - speech-metrics.md
  - Results:
      - results.md
      - failures.md
      - reports.md
      - compare.md
      - datasets.md
  - Reference:
      - python.md
      - protocol.md
      - performance.md
      - troubleshooting.md
      - architecture.md
      - development.md
