schema: 1
noise: 0.08
ttft_noise: 0.25
coefficients:
  dense_bandwidth: { typical: 0.7, base: 0.3, factor: 0.3 }
  expert_bandwidth: { typical: 0.7, base: 0.3, factor: 0.3 }
  kv_bandwidth: { typical: 0.65, base: 0.3, factor: 0.35 }
  dense_compute: { typical: 0.55, base: 0.3, factor: 0.25 }
  expert_compute: { typical: 0.3, base: 0.3, factor: 0.25 }
  attention_compute: { typical: 0.35, base: 0.3, factor: 0.3 }
  link_efficiency: { typical: 0.55, base: 0.3, factor: 0.3 }
  expert_spread: { typical: 0.92, base: 0.3, factor: 0.25 }
  usable_pool: { typical: 0.9, base: 0.3, factor: 0.5 }
  random_acceptance: { typical: 0.75, base: 0.3, factor: 0.2 }
  busy_share: { typical: 0.97, base: 0.3, factor: 0.15 }
  layer_us: { typical: 60, base: 0.3, factor: 0.2 }
  collective_us: { typical: 12, base: 0.3, factor: 0.2 }
  dispatch_us: { typical: 30, base: 0.3, factor: 0.3 }
  sequence_us: { typical: 15, base: 0.3, factor: 0.3 }
  piecewise_us: { typical: 150, base: 0.3, factor: 0 }
  eager_us: { typical: 600, base: 0.3, factor: 0.2 }
  prefill_us: { typical: 5000, base: 0.3, factor: 0.3 }
  request_us: { typical: 15000, base: 0.3, factor: 0.2 }
  ingest_us: { typical: 1500, base: 0.3, factor: 0.2 }
  handoff_us: { typical: 40000, base: 0.3, factor: 0.35 }
  expert_imbalance: { typical: 0.25, base: 0.3, factor: 0.3 }
  rank_imbalance: { typical: 0.5, base: 0.3, factor: 0.2 }
  bunching: { typical: 1.5, base: 0.3, factor: 0.2 }
  rank_bunching: { typical: 4, base: 0.3, factor: 0.35 }
  queueing: { typical: 0.5, base: 0.3, factor: 0.2 }
  draft_cost: { typical: 1.5, base: 0.3, factor: 0.2 }
levels:
  - { traits: [vendor], scale: 0.8 }
  - { traits: [architecture], scale: 0.5 }
  - { traits: [gpu], scale: 0.3 }
  - { traits: [engine], scale: 0.7 }
  - { traits: [model], scale: 0.8 }
  - { traits: [architecture, precision], scale: 0.4 }
  - { traits: [vendor, engine], scale: 0.4 }
  - { traits: [engine, serving], scale: 0.5 }
  - { traits: [engine, model], scale: 0.4 }
  - { traits: [vendor, engine, model], scale: 0.4 }
  - { traits: [architecture, model], scale: 0.4 }
  - { traits: [architecture, engine, model, precision], scale: 0.5 }
  - { traits: [gpu, model], scale: 0.2 }
  - { traits: [gpu, engine, model, precision, serving], scale: 0.6 }
