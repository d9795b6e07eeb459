# What `calibrate` believes before it sees a measurement. Spreads are standard deviations on the log scale.
# Spreads and levels were chosen by cross-validation on InferenceX's published results.
schema: 1
# The miss at which a row counts half: in throughput or TPOT, and in TTFT.
noise: 0.06
ttft_noise: 0.25
# Rows of one stack err together, so each has weight sqrt(usual_rows / rows of its stack), at most 2.
usual_rows: 60
# Agentic rows are few, and each is an hour's run.
agentic_weight: 3
# A typical value, the spread of the base around it, and the spread of a factor at a level of scale 1.
coefficients:
  dense_bandwidth: { typical: 0.88, base: 0.15, factor: 0.54 }
  expert_bandwidth: { typical: 0.8, base: 0.15, factor: 0.3 }
  kv_bandwidth: { typical: 0.75, base: 0.15, factor: 0.35 }
  dense_compute: { typical: 0.75, base: 0.15, factor: 0.25 }
  expert_compute: { typical: 0.35, base: 0.15, factor: 0.11 }
  attention_compute: { typical: 0.45, base: 0.15, factor: 0.54 }
  link_efficiency: { typical: 0.6, base: 0.15, factor: 0.14 }
  expert_spread: { typical: 0.82, base: 0.15, factor: 0.25 }
  usable_pool: { typical: 0.9, base: 0.15, factor: 0.9 }
  random_acceptance: { typical: 0.7, base: 0.15, factor: 0.2 }
  draft_skew: { typical: 0.96, base: 0.15, factor: 0.3 }
  software_efficiency: { typical: 0.75, base: 0.1, factor: 0.6 }
  busy_share: { typical: 0.97, base: 0.15, factor: 0.15 }
  layer_us: { typical: 55, base: 0.15, factor: 0.09 }
  layer_growth: { typical: 0.3, base: 0.25, factor: 0.45 }
  routing_us: { typical: 8, base: 0.25, factor: 0.5 }
  half_speed_width: { typical: 100, base: 0.25, factor: 0.45 }
  collective_us: { typical: 6, base: 0.15, factor: 0.2 }
  dispatch_us: { typical: 20, base: 0.15, factor: 0.3 }
  sequence_us: { typical: 6, base: 0.15, factor: 0.54 }
  piecewise_us: { typical: 110, base: 0.15, factor: 0 }
  eager_us: { typical: 350, base: 0.15, factor: 0.36 }
  prefill_us: { typical: 3000, base: 0.15, factor: 0.54 }
  prompt_us: { typical: 4000, base: 0.25, factor: 0.45 }
  admission_steps: { typical: 3, base: 0.25, factor: 0.4 }
  request_us: { typical: 15000, base: 0.15, factor: 0.2 }
  ingest_us: { typical: 1500, base: 0.15, factor: 0.2 }
  handoff_us: { typical: 120000, base: 0.15, factor: 0.35 }
  expert_imbalance: { typical: 0.25, base: 0.15, factor: 0.3 }
  rank_imbalance: { typical: 0.25, base: 0.15, factor: 0.36 }
  bunching: { typical: 5, base: 0.15, factor: 0.2 }
  rank_bunching: { typical: 6, base: 0.15, factor: 0.63 }
  queueing: { typical: 0.5, base: 0.15, factor: 0.2 }
  draft_cost: { typical: 1.3, base: 0.15, factor: 0.09 }
levels:
  - { traits: [vendor], scale: 1.19 }
  - { traits: [architecture], scale: 0.44 }
  - { traits: [gpu], scale: 0.1 }
  - { traits: [engine], scale: 1.04 }
  - { traits: [model], scale: 1.19 }
  - { traits: [serving], scale: 0.68 }
  - { traits: [vendor, serving], scale: 0.68 }
  - { traits: [architecture, model], scale: 0.35 }
  - { traits: [gpu, model], scale: 0.07 }
  - { traits: [vendor, engine, model], scale: 0.6 }
  - { traits: [architecture, model, precision], scale: 0.4 }
  - { traits: [engine, model, precision], scale: 0.4 }
  - { traits: [architecture, engine, model, precision], scale: 0.74 }
  - { traits: [architecture, engine, model, precision, serving], scale: 0.4 }
  - { traits: [gpu, engine, model, precision, serving], scale: 0.3 }
