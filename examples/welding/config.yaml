environment: {path: "welding:Welder", kwargs: {ambient: 20}}
policies: [{path: "welding:v1"}, {path: "welding:v2"}, {path: "welding:v3"}]
scenario_sources: [{type: python, path: "welding:plates"}]
ruleset:
  rules:
    - {type: require_outcome, outcome: seam_done}
    - {type: require_metric, metric: temperature, operator: "<=", value: 650, name: burn_through}
    - {type: custom, path: "welding:fused_throughout"}
