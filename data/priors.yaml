# What `calibrate` believes before it sees a measurement. Spreads are standard deviations on the log scale.
# Levels were chosen by cross-validation on InferenceX's published results, and spreads by their marginal likelihood.
schema: 1
# The misses at which a figure counts half. `speed` is throughput or TPOT, and `tail` the p90 of TPOT over its median.
noise: { speed: 0.06, ttft: 0.25, tail: 0.2, hits: 0.12, length: 0.1, step: 0.04, eager_step: 0.2 }
# Rows of one stack err together, so each has weight sqrt(usual_rows / rows of its stack), at most 2.
usual_rows: 60
# Agentic rows are few, and each is an hour's run.
agentic_weight: 3
# A row with a recipe is fitted twice, with its flags and without.
twice_fitted_weight: 0.6
# For `--results`.
first_results:
  kernel:
    # Set by hand: how far a new build moves a whole stack, and how far two runs of one point differ.
    build: 0.2
    repeat: 0.01
    # Parts of a forecast's own spread, rounded from the likelihood of misses with layouts held out. They are shared by
    # a stack, its points of near concurrency, an arm (a layout and its drafting), an arm's near points, and no others.
    stack: 0.11
    load: 0.34
    arm: 0.31
    arm_and_load: 0.85
    point: 0.23
    # Nearness falls to 1/e over this many doublings of the concurrency.
    doublings: 6
  # Set by hand: the spread of the factor on `prefix_size`, and the error of a hit rate, as a share of the tokens.
  prefix_size: 0.4
  hit_rate: 0.05
# A typical value, the spread of the base around it, and the spread of a factor at a level of scale 1.
coefficients:
  dense_bandwidth: { typical: 0.88, base: 0.15, factor: 0.78 }
  expert_bandwidth: { typical: 0.8, base: 0.15, factor: 0.44 }
  kv_bandwidth: { typical: 0.75, base: 0.15, factor: 0.65 }
  dense_compute: { typical: 0.75, base: 0.15, factor: 0.43 }
  expert_compute: { typical: 0.35, base: 0.15, factor: 0.18 }
  attention_compute: { typical: 0.45, base: 0.15, factor: 0.59 }
  link_efficiency: { typical: 0.6, base: 0.15, factor: 0.36 }
  expert_spread: { typical: 0.82, base: 0.15, factor: 0.21 }
  usable_pool: { typical: 0.9, base: 0.15, factor: 0.53 }
  random_acceptance: { typical: 0.7, base: 0.15, factor: 0.14 }
  draft_skew: { typical: 0.96, base: 0.15, factor: 0.24 }
  software_efficiency: { typical: 0.75, base: 0.1, factor: 0.28 }
  busy_share: { typical: 0.97, base: 0.15, factor: 0.21 }
  layer_us: { typical: 55, base: 0.15, factor: 0.13 }
  layer_growth: { typical: 0.3, base: 0.25, factor: 0.42 }
  routing_us: { typical: 8, base: 0.25, factor: 0.43 }
  half_speed_width: { typical: 100, base: 0.25, factor: 0.44 }
  collective_us: { typical: 6, base: 0.15, factor: 0.24 }
  dispatch_us: { typical: 20, base: 0.15, factor: 0.11 }
  sequence_us: { typical: 6, base: 0.15, factor: 0.38 }
  piecewise_us: { typical: 200, base: 0.5, factor: 0.41 }
  eager_us: { typical: 500, base: 0.4, factor: 0.36 }
  prefill_us: { typical: 3000, base: 0.15, factor: 1.19 }
  prompt_us: { typical: 4000, base: 0.25, factor: 0.31 }
  admission_steps: { typical: 3, base: 0.25, factor: 0.45 }
  request_us: { typical: 15000, base: 0.15, factor: 0.6 }
  ingest_us: { typical: 1500, base: 0.15, factor: 0.38 }
  handoff_us: { typical: 120000, base: 0.15, factor: 0.45 }
  expert_imbalance: { typical: 0.25, base: 0.15, factor: 0.53 }
  rank_imbalance: { typical: 0.25, base: 0.15, factor: 0.32 }
  bunching: { typical: 5, base: 0.15, factor: 0.18 }
  rank_bunching: { typical: 6, base: 0.15, factor: 1.01 }
  queueing: { typical: 0.5, base: 0.15, factor: 0.37 }
  draft_cost: { typical: 1.3, base: 0.15, factor: 0.14 }
  held_share: { typical: 0.5, base: 0.7, factor: 0.59 }
  prefill_lookups: { typical: 0.9, base: 0.3, factor: 0.83 }
  draft_pass_us: { typical: 60, base: 0.7, factor: 0.38 }
  output_us: { typical: 2, base: 0.7, factor: 0.85 }
  sync_us: { typical: 1000, base: 0.7, factor: 0.38 }
  expert_launches: { typical: 0.7, base: 0.5, factor: 0.21 }
  network_latency: { typical: 2, base: 0.4, factor: 0.14 }
  rank_held_steps: { typical: 5, base: 0.7, factor: 0.52 }
  prefix_size: { typical: 1.3, base: 0.4, factor: 0.3 }
  cache_spread: { typical: 0.3, base: 0.1, factor: 0 }
  hit_slack: { typical: 1000, base: 0.5, factor: 0.94 }
  load_variance: { typical: 0.6, base: 0.5, factor: 0 }
  stall_variance: { typical: 0.02, base: 0.5, factor: 0 }
  varied_stall_variance: { typical: 0.3, base: 0.7, factor: 0 }
# Where a level is listed twice, a coefficient takes the larger scale.
levels:
  - { traits: [vendor], scale: 1.71 }
  - { traits: [architecture], scale: 0.75 }
  - { traits: [gpu], scale: 0.12 }
  - { traits: [engine], scale: 0.88 }
  - { traits: [model], scale: 1.51 }
  - { traits: [serving], scale: 0.93 }
  - { traits: [vendor, serving], scale: 0.81 }
  - { traits: [architecture, engine], scale: 0.4 }
  - { traits: [architecture, model], scale: 0.42 }
  - { traits: [gpu, model], scale: 0.09 }
  - { traits: [vendor, engine, model], scale: 0.54 }
  - { traits: [architecture, model, precision], scale: 0.42 }
  - { traits: [engine, model, precision], scale: 0.37 }
  - { traits: [architecture, engine, model, precision], scale: 0.75 }
  - { traits: [architecture, engine, model, precision, serving], scale: 0.4 }
  - { traits: [gpu, engine, model, precision, serving], scale: 0.25 }
  - { traits: [architecture, engine, precision], scale: 0.42 }
  - { traits: [workload], scale: 0.8 }
  # These depend on what is in the prompts, and on how uneven they are.
  - traits: [workload]
    scale: 2.5
    only: [kv_bandwidth, attention_compute, expert_spread, expert_compute, sequence_us, rank_imbalance, bunching, rank_held_steps, queueing, ingest_us, prompt_us, hit_slack]
  - { traits: [gpu, engine, model, precision, serving, workload], scale: 0.61 }
  - { traits: [vendor, engine, model, workload], scale: 0.66 }
  - { traits: [flags], scale: 0.86, only: &flagged [usable_pool, eager_us, admission_steps, bunching, rank_bunching, rank_held_steps, output_us, prefix_size, prefill_us] }
  - { traits: [engine, serving, flags], scale: 0.73, only: *flagged }
  - { traits: [architecture, engine, model, precision, serving, flags], scale: 0.63, only: *flagged }
  - { traits: [engine, attention], scale: 0.15, only: [kv_bandwidth, attention_compute, layer_us] }
  - { traits: [engine, experts], scale: 0.63, only: [expert_bandwidth, expert_compute, half_speed_width, routing_us, layer_us] }
  - { traits: [engine, exchange], scale: 0.4, only: [dispatch_us, link_efficiency, expert_imbalance] }
  - { traits: [per], scale: 0.18 }
  - { traits: [model, per], scale: 0.2 }
  - { traits: [vendor, engine, model, per], scale: 0.11 }
  - { traits: [gpu, engine, model, precision, serving, month], scale: 0.19 }
  # A build can break drafting.
  - { traits: [gpu, engine, model, precision, serving, month], scale: 2.5, only: [random_acceptance] }
