# SKAB's pump rig: eight sensors at 1 Hz, with no engine roles. docs/detection.md has the method.
window: 1s

learning:
  span: 400s

alerts:
  persistence: 5s
  # The experiments last twenty minutes, so even a short excursion matters.
  patience: 0s
  false_alerts_per_month: 600
  detectors: [expected]

defaults:
  profile: generic
  channels:
    anomaly: {role: ignored}
    changepoint: {role: ignored}
