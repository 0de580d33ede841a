rules:
  - {type: require_metric, metric: episode_return, operator: ">=", value: 100}
