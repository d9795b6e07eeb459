# Written by `sweepcast calibrate`. A term is its formula times its base and the factors that apply.
schema: 1
ledger:
  source: "1441 rows of memory.csv"
  spreads: { measured: 0.225, unmeasured: 0.35, host: 0.95 }
  base:
    driver: 0.58
    communicators: 2.04
    libraries: 0.215
    collectives: 1.82
    network: 1.04
    low_latency_buffers: 1
    exchange_buffers: 0.947
    draft_logits: 1
    hidden_states: 4.35
    streams: 1.25
    queries: 2.3
    dense_layers: 0.95
    experts: 0.779
    gathered_experts: 0.626
    logits: 15.7
    sorted_logits: 37.6
    up_projection: 0.987
    sparse_workspace: 1.66
    reserved_scores: 1
    image: 0.428
    graph_setup: 0.0747
    full_graphs: 89
    piecewise_graphs: 128
    extra_kernels: 98.8
    graph_pool: 0.833
    graph_outputs: 0.474
    split_outputs: 1.91
    graph_logits: 0.496
    graph_scores: 3.31
    kernels: 0.259
    channels: 0.68
    transfers: 0.938
    expert_workspace: 0.353
    linear_prefill: 4.54
    sparse_accumulators: 1
    fragments: 0.103
    cached_prefix: 0.923
    deep_prefill: 1.51
    deep_fragments: 0.198
    prefill_scores: 0.839
    host_processes: 15.8
    host_pinning: 0.0386
  factors:
    "architecture=gfx942": { communicators: 0.927, experts: 0.965, piecewise_graphs: 0.979, channels: 0.978, deep_prefill: 0.929 }
    "architecture=gfx942 engine=sglang model=glm-5.2": { collectives: 0.978, experts: 0.965, deep_prefill: 0.974, deep_fragments: 0.964 }
    "architecture=gfx942 engine=vllm model=kimi-k2.5": { communicators: 0.957, channels: 0.975 }
    "architecture=gfx942 engine=vllm model=minimax-m2.5": { communicators: 0.98 }
    "architecture=gfx950": { communicators: 1.48, collectives: 1.23, experts: 1.02, gathered_experts: 1.34, sparse_workspace: 1.18, piecewise_graphs: 0.966, extra_kernels: 0.975, graph_outputs: 1.04, graph_logits: 1.02, graph_scores: 1.1, transfers: 0.97, expert_workspace: 0.938, deep_prefill: 1.49, deep_fragments: 1.12, prefill_scores: 0.977, host_processes: 1.05, host_pinning: 1.19 }
    "architecture=gfx950 engine=atom model=deepseek-v4-pro": { collectives: 1.06, gathered_experts: 1.15, graph_scores: 1.02 }
    "architecture=gfx950 engine=sglang model=deepseek-r1": { collectives: 0.924, hidden_states: 0.962, queries: 0.979, experts: 0.852, expert_workspace: 0.903, fragments: 0.951 }
    "architecture=gfx950 engine=sglang model=deepseek-v4-pro": { communicators: 0.953, collectives: 0.761, queries: 0.978, experts: 0.971, gathered_experts: 0.806, kernels: 0.977, channels: 0.915, fragments: 0.98, deep_prefill: 0.764, prefill_scores: 0.937, host_pinning: 1.03 }
    "architecture=gfx950 engine=sglang model=deepseek-v4.1-flash": { collectives: 1.07, graph_scores: 1.16, deep_prefill: 1.07, prefill_scores: 1.03 }
    "architecture=gfx950 engine=sglang model=glm-5.2": { communicators: 1.69, collectives: 1.06, experts: 1.07, expert_workspace: 1.04, deep_prefill: 1.05, deep_fragments: 1.07 }
    "architecture=gfx950 engine=vllm model=deepseek-v4-pro": { collectives: 0.892, streams: 1.02, experts: 1.07, gathered_experts: 1.61, sparse_workspace: 1.25, piecewise_graphs: 1.04, graph_scores: 0.978, deep_prefill: 1.04, deep_fragments: 1.03 }
    "architecture=gfx950 engine=vllm model=kimi-k2.5": { communicators: 0.954, deep_prefill: 0.979 }
    "architecture=gfx950 engine=vllm model=kimi-k3": { communicators: 1.11, collectives: 1.7, experts: 1.09, piecewise_graphs: 0.907, extra_kernels: 0.961, channels: 1.05, deep_prefill: 2.23, host_processes: 1.06, host_pinning: 1.24 }
    "architecture=gfx950 engine=vllm model=minimax-m2.5": { communicators: 0.977 }
    "architecture=sm100": { driver: 1.12, communicators: 1.5, collectives: 1.38, exchange_buffers: 0.975, streams: 0.972, queries: 0.973, experts: 0.901, gathered_experts: 0.77, sparse_workspace: 1.1, image: 1.03, piecewise_graphs: 1.2, extra_kernels: 0.936, graph_pool: 0.963, graph_outputs: 0.881, transfers: 1.06, expert_workspace: 1.07, deep_prefill: 1.21, deep_fragments: 0.91, host_processes: 0.911, host_pinning: 0.872 }
    "architecture=sm100 engine=sglang model=deepseek-r1": { collectives: 0.93, piecewise_graphs: 0.964, channels: 0.972 }
    "architecture=sm100 engine=sglang model=deepseek-v4-pro": { communicators: 1.11, collectives: 0.762, exchange_buffers: 0.966, queries: 0.944, gathered_experts: 0.949, extra_kernels: 0.945, graph_outputs: 0.966, graph_scores: 0.971, kernels: 0.96, channels: 0.869, transfers: 0.926, deep_prefill: 0.846, deep_fragments: 0.969, prefill_scores: 0.912, host_processes: 0.961, host_pinning: 0.957 }
    "architecture=sm100 engine=sglang model=deepseek-v4.1-flash": { collectives: 1.04, graph_scores: 1.04, deep_prefill: 1.03, prefill_scores: 1.09 }
    "architecture=sm100 engine=sglang model=glm-5": { collectives: 0.894, queries: 0.975, experts: 0.929, channels: 0.953, expert_workspace: 0.939 }
    "architecture=sm100 engine=sglang model=glm-5.2": { communicators: 1.15, host_processes: 1.03, host_pinning: 1.05 }
    "architecture=sm100 engine=sglang model=minimax-m2.5": { driver: 1.11 }
    "architecture=sm100 engine=sglang model=qwen3.5-397b": { collectives: 0.974 }
    "architecture=sm100 engine=trtllm model=deepseek-v4-pro": { host_processes: 0.979, host_pinning: 0.979 }
    "architecture=sm100 engine=vllm model=deepseek-v4-pro": { driver: 1.03, communicators: 1.36, collectives: 0.938, exchange_buffers: 1.05, streams: 0.977, queries: 1.08, experts: 1.03, gathered_experts: 1.17, sparse_workspace: 1.15, piecewise_graphs: 0.806, extra_kernels: 0.893, graph_outputs: 0.899, graph_scores: 1.04, kernels: 1.03, channels: 1.16, transfers: 1.21, expert_workspace: 1.17, fragments: 1.03, deep_prefill: 1.64, deep_fragments: 1.02, host_pinning: 0.945 }
    "architecture=sm100 engine=vllm model=kimi-k2.5": { communicators: 0.909, collectives: 0.936, gathered_experts: 0.818, piecewise_graphs: 0.751, extra_kernels: 0.958, graph_outputs: 0.965, channels: 0.945, transfers: 0.972, expert_workspace: 0.972, deep_prefill: 0.935 }
    "architecture=sm100 engine=vllm model=kimi-k3": { communicators: 1.16, collectives: 1.3, exchange_buffers: 0.971, experts: 0.933, gathered_experts: 0.772, image: 1.02, full_graphs: 1.02, piecewise_graphs: 1.85, extra_kernels: 1.14, graph_pool: 0.977, graph_outputs: 0.973, channels: 1.09, transfers: 0.966, expert_workspace: 1.07, fragments: 1.03, deep_prefill: 1.25, deep_fragments: 0.955, host_processes: 0.963, host_pinning: 0.955 }
    "architecture=sm100 engine=vllm model=minimax-m2.5": { collectives: 1.29, piecewise_graphs: 1.12 }
    "architecture=sm100 engine=vllm model=minimax-m3": { communicators: 0.93, collectives: 1.59, experts: 1.02, piecewise_graphs: 1.11, channels: 0.961, transfers: 1.07, fragments: 0.947, deep_prefill: 0.767, deep_fragments: 0.881, host_processes: 0.963, host_pinning: 0.956 }
    "architecture=sm120": { driver: 0.9, communicators: 0.72, libraries: 0.976, collectives: 0.845, experts: 0.963, sparse_workspace: 0.946, full_graphs: 1.02, piecewise_graphs: 0.824, graph_outputs: 1.03, graph_scores: 0.976, channels: 0.956, expert_workspace: 0.974, deep_prefill: 0.922 }
    "architecture=sm120 engine=sglang model=glm-5": { driver: 0.884, communicators: 0.689 }
    "architecture=sm120 engine=vllm model=glm-5": { collectives: 0.797, experts: 0.956, sparse_workspace: 0.932, full_graphs: 1.02, piecewise_graphs: 0.845, graph_outputs: 1.03, graph_scores: 0.974 }
    "architecture=sm120 engine=vllm model=kimi-k2.5": { communicators: 0.943, piecewise_graphs: 0.946, channels: 0.935, expert_workspace: 0.97, deep_prefill: 0.902 }
    "architecture=sm120 engine=vllm model=llama-8b": { libraries: 0.979 }
    "architecture=sm80": { libraries: 1.04, piecewise_graphs: 2.18 }
    "architecture=sm80 engine=vllm model=gpt-oss-20b": { libraries: 1.09 }
    "architecture=sm80 engine=vllm model=llama-8b": { libraries: 0.97, piecewise_graphs: 2.79, kernels: 0.978 }
    "architecture=sm86": { libraries: 1.03, piecewise_graphs: 1.04, host_processes: 1.08 }
    "architecture=sm86 engine=sglang model=llama-8b": { host_processes: 1.11 }
    "architecture=sm86 engine=vllm model=qwen3-coder-30b-a3b": { libraries: 1.03, piecewise_graphs: 1.06 }
    "architecture=sm89": { libraries: 0.907, piecewise_graphs: 0.943 }
    "architecture=sm89 engine=vllm model=llama-8b": { libraries: 0.88, piecewise_graphs: 0.926 }
    "architecture=sm90": { driver: 0.971, communicators: 0.857, libraries: 1.09, collectives: 0.64, network: 0.971, queries: 1.11, experts: 1.14, up_projection: 0.979, sparse_workspace: 0.955, image: 0.88, graph_setup: 0.953, full_graphs: 0.815, piecewise_graphs: 0.564, extra_kernels: 1.09, graph_outputs: 0.933, graph_logits: 0.839, kernels: 0.967, channels: 0.946, transfers: 1.06, fragments: 0.873, cached_prefix: 0.968, deep_prefill: 0.652, deep_fragments: 0.793, prefill_scores: 1.06, host_pinning: 1.03 }
    "architecture=sm90 engine=sglang model=deepseek-r1": { communicators: 0.923, full_graphs: 1.02, piecewise_graphs: 1.1, extra_kernels: 1.07, graph_pool: 1.03, graph_outputs: 1.02 }
    "architecture=sm90 engine=sglang model=deepseek-v4.1-flash": { graph_scores: 0.956, prefill_scores: 1.08 }
    "architecture=sm90 engine=sglang model=glm-5.2": { driver: 0.979, communicators: 0.901, collectives: 1.12, hidden_states: 1.03, queries: 1.05, experts: 1.2, extra_kernels: 1.05, graph_scores: 1.09, kernels: 1.02, channels: 1.09, fragments: 1.03, deep_prefill: 1.1, deep_fragments: 1.08 }
    "architecture=sm90 engine=sglang model=qwen3.5-397b": { host_processes: 0.965, host_pinning: 0.968 }
    "architecture=sm90 engine=vllm model=deepseek-v4-pro": { communicators: 0.918, collectives: 0.889, sparse_workspace: 0.953, extra_kernels: 0.936, graph_pool: 0.97, graph_outputs: 0.977, graph_scores: 0.966, channels: 0.929, transfers: 1.16 }
    "architecture=sm90 engine=vllm model=gpt-oss-120b": { libraries: 1.06, collectives: 0.694, hidden_states: 1.02, queries: 1.06, experts: 1.14, piecewise_graphs: 1.05 }
    "architecture=sm90 engine=vllm model=gpt-oss-20b": { graph_setup: 0.977, full_graphs: 0.946, piecewise_graphs: 0.69, graph_outputs: 0.953, split_outputs: 0.979, graph_logits: 0.901 }
    "architecture=sm90 engine=vllm model=kimi-k2.5": { communicators: 1.02, collectives: 0.915, experts: 0.972, channels: 1.03, cached_prefix: 0.972, deep_prefill: 0.814, deep_fragments: 0.978 }
    "architecture=sm90 engine=vllm model=kimi-k3": { driver: 0.959, communicators: 0.823, collectives: 0.721, network: 0.963, hidden_states: 0.914, queries: 0.946, experts: 0.681, image: 0.839, piecewise_graphs: 1.74, extra_kernels: 1.29, kernels: 0.868, channels: 0.649, cached_prefix: 0.971, deep_prefill: 0.655, deep_fragments: 0.939, host_processes: 0.975, host_pinning: 0.976 }
    "architecture=sm90 engine=vllm model=minimax-m2.5": { communicators: 1.09, piecewise_graphs: 1.07, kernels: 1.02, channels: 1.1 }
    "architecture=sm90 engine=vllm model=minimax-m3": { driver: 1.02, communicators: 1.16, collectives: 1.17, piecewise_graphs: 1.04, kernels: 1.03, channels: 1.17, deep_prefill: 1.18, host_processes: 1.07, host_pinning: 1.1 }
    "architecture=sm90 engine=vllm model=mla-128-heads": { driver: 1.05, queries: 0.975, experts: 0.968, split_outputs: 1.02, kernels: 1.06, fragments: 1.02, deep_prefill: 1.04 }
    "architecture=sm90 engine=vllm model=mla-16-heads": { libraries: 0.96, graph_setup: 1.04, piecewise_graphs: 0.956, graph_outputs: 0.964, split_outputs: 1.03, fragments: 0.742, deep_prefill: 1.1, deep_fragments: 0.677 }
    "architecture=sm90 engine=vllm model=qwen3-0.6b": { graph_setup: 0.974, full_graphs: 0.932, piecewise_graphs: 0.644, graph_logits: 0.916 }
    "architecture=sm90 engine=vllm model=qwen3-30b-a3b": { driver: 1.08, libraries: 1.02, experts: 1.05, full_graphs: 0.916, piecewise_graphs: 0.639, graph_outputs: 0.972, split_outputs: 0.98, graph_logits: 0.925, kernels: 1.11 }
    "architecture=sm90 engine=vllm model=qwen3-8b": { driver: 0.957, streams: 0.954, graph_setup: 0.972, full_graphs: 0.956, piecewise_graphs: 0.835, graph_pool: 1.04, graph_outputs: 1.02, split_outputs: 1.04, graph_logits: 1.19, kernels: 0.948 }
    "architecture=sm90 engine=vllm model=qwen3.5-35b-a3b": { driver: 0.924, libraries: 1.09, hidden_states: 1.03, queries: 1.1, experts: 1.29, graph_setup: 0.964, full_graphs: 0.927, extra_kernels: 0.81, graph_pool: 0.968, graph_outputs: 0.961, split_outputs: 0.967, graph_logits: 0.828, kernels: 0.909, linear_prefill: 0.979, deep_prefill: 0.706 }
    "engine=atom": { collectives: 1.04, gathered_experts: 1.08, channels: 1.02, deep_prefill: 0.949, deep_fragments: 1.02 }
    "engine=sglang": { communicators: 1.08, collectives: 0.734, exchange_buffers: 0.978, hidden_states: 0.976, queries: 0.949, experts: 0.949, gathered_experts: 0.863, graph_outputs: 1.02, graph_logits: 1.02, graph_scores: 1.09, kernels: 0.977, channels: 0.909, transfers: 0.917, expert_workspace: 0.905, deep_prefill: 0.876, deep_fragments: 1.09, prefill_scores: 1.02, host_processes: 1.04 }
    "engine=vllm": { communicators: 1.1, libraries: 1.03, collectives: 1.21, network: 0.979, streams: 0.969, queries: 1.08, experts: 1.03, gathered_experts: 1.1, sparse_workspace: 1.14, image: 0.924, graph_setup: 0.956, full_graphs: 0.869, piecewise_graphs: 1.11, extra_kernels: 0.971, graph_pool: 0.95, graph_outputs: 0.885, graph_logits: 0.885, graph_scores: 0.96, kernels: 0.958, transfers: 1.16, expert_workspace: 1.08, fragments: 0.899, cached_prefix: 0.971, deep_prefill: 1.2, deep_fragments: 0.762, host_pinning: 1.07 }
    "model=deepseek-r1": { communicators: 0.975, collectives: 0.963, experts: 0.954, expert_workspace: 0.972 }
    "model=deepseek-v4-pro": { communicators: 1.08, collectives: 0.823, gathered_experts: 1.13, sparse_workspace: 1.08, piecewise_graphs: 0.954, extra_kernels: 0.941, graph_outputs: 0.96, channels: 0.97, transfers: 1.06, expert_workspace: 1.03, prefill_scores: 0.962, host_pinning: 0.977 }
    "model=deepseek-v4.1-flash": { collectives: 1.03, graph_scores: 1.04, deep_prefill: 1.03, prefill_scores: 1.05 }
    "model=glm-5": { driver: 0.97, communicators: 0.909, collectives: 0.919, experts: 0.97, piecewise_graphs: 0.956 }
    "model=glm-5.2": { communicators: 1.15, collectives: 1.04, experts: 1.05, channels: 1.03, deep_prefill: 1.03, deep_fragments: 1.03 }
    "model=gpt-oss-120b": { collectives: 0.914, experts: 1.03 }
    "model=gpt-oss-20b": { libraries: 1.02, piecewise_graphs: 0.909, graph_logits: 0.975 }
    "model=kimi-k2.5": { communicators: 0.946, collectives: 0.963, gathered_experts: 0.951, piecewise_graphs: 0.91, channels: 0.967, deep_prefill: 0.899 }
    "model=kimi-k3": { collectives: 1.12, hidden_states: 0.979, experts: 0.911, gathered_experts: 0.936, image: 0.962, piecewise_graphs: 1.31, extra_kernels: 1.09, kernels: 0.973, channels: 0.93, deep_prefill: 1.16, deep_fragments: 0.974, host_pinning: 1.04 }
    "model=llama-8b": { libraries: 0.957, piecewise_graphs: 1.26, host_processes: 1.03 }
    "model=minimax-m2.5": { driver: 1.03, collectives: 1.07, piecewise_graphs: 1.04, channels: 1.03 }
    "model=minimax-m3": { collectives: 1.17, piecewise_graphs: 1.04, channels: 1.04, deep_prefill: 0.969, deep_fragments: 0.975 }
    "model=mla-16-heads": { fragments: 0.928, deep_prefill: 1.02, deep_fragments: 0.907 }
    "model=qwen3-0.6b": { piecewise_graphs: 0.896, graph_logits: 0.978 }
    "model=qwen3-30b-a3b": { full_graphs: 0.978, piecewise_graphs: 0.894, kernels: 1.03 }
    "model=qwen3-8b": { piecewise_graphs: 0.956, graph_logits: 1.04 }
    "model=qwen3.5-35b-a3b": { libraries: 1.02, queries: 1.02, experts: 1.07, extra_kernels: 0.949, graph_logits: 0.954, kernels: 0.976, deep_prefill: 0.917 }
    "vendor=amd": { communicators: 1.68, collectives: 1.38, queries: 0.966, gathered_experts: 1.6, sparse_workspace: 1.31, image: 1.03, full_graphs: 1.02, piecewise_graphs: 0.912, extra_kernels: 0.957, graph_outputs: 1.08, graph_logits: 1.05, graph_scores: 1.15, transfers: 0.936, expert_workspace: 0.9, deep_prefill: 1.71, deep_fragments: 1.19, prefill_scores: 0.964, host_processes: 1.09, host_pinning: 1.31 }
    "vendor=amd engine=atom": { gathered_experts: 1.03, deep_prefill: 0.977 }
    "vendor=amd engine=sglang": { communicators: 1.12, collectives: 0.941, experts: 0.959, gathered_experts: 0.945, graph_scores: 1.03, deep_prefill: 0.948 }
    "vendor=amd engine=vllm": { collectives: 1.11, experts: 1.04, gathered_experts: 1.12, sparse_workspace: 1.06, piecewise_graphs: 0.975, deep_prefill: 1.2, host_pinning: 1.05 }
    "vendor=nvidia": { driver: 0.938, communicators: 0.874, libraries: 1.05, collectives: 0.623, network: 0.955, exchange_buffers: 0.962, hidden_states: 0.95, streams: 0.924, queries: 1.11, gathered_experts: 0.669, up_projection: 0.961, image: 0.857, graph_setup: 0.913, full_graphs: 0.769, piecewise_graphs: 1.34, extra_kernels: 1.03, graph_pool: 0.91, graph_outputs: 0.773, graph_logits: 0.789, graph_scores: 0.96, kernels: 0.88, channels: 0.85, transfers: 1.18, expert_workspace: 1.06, linear_prefill: 0.969, fragments: 0.816, cached_prefix: 0.928, deep_prefill: 0.589, deep_fragments: 0.609, prefill_scores: 1.09, host_pinning: 0.848 }
    "vendor=nvidia engine=sglang": { communicators: 0.924, collectives: 0.926, channels: 0.974, transfers: 0.968, expert_workspace: 0.976, deep_fragments: 1.03 }
    "vendor=nvidia engine=vllm": { communicators: 1.05, collectives: 0.98, queries: 1.03, experts: 0.979, gathered_experts: 0.929, image: 0.964, full_graphs: 0.94, piecewise_graphs: 1.07, graph_pool: 0.978, graph_outputs: 0.943, graph_logits: 0.946, kernels: 0.98, transfers: 1.07, expert_workspace: 1.04, fragments: 0.948, deep_prefill: 0.902, deep_fragments: 0.874, host_pinning: 0.979 }
