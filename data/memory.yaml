schema: 1
constants:
  expert_tile: 128
  context_gib: { nvidia: 0.7, amd: 1.5 }
  communicator_gib: { nvidia: 1.5, amd: 6 }
  runtime_gib: 0.5
  collective_buffers_gib: 2
  activation_copies: 12
  sampler_bytes_per_logit: 8
  indexer_bytes_per_position: 5280
  graph_kib_per_layer: { nvidia: 250, amd: 800 }
  graph_pool_copies: 30
  late_workspace_gib: 1
  late_expert_copies: 1.5
  long_context_copies: 2
  inside_spread: 0.3
  outside_spread: 0.3
  host_margin_gib: 200
