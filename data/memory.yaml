# Constants of the memory ledgers. "Logs" are public start-up logs; "incidents" are out-of-memory failures and their
# fixes in InferenceX's history, set against its merged recipes. docs/models.md has the formulas.
schema: 1
constants:
  # Kimi-K3 at TP16 loads 129.75 GiB, which is its 192-wide expert slices padded to 256.
  expert_tile: 128

  # Hopper and earlier.
  nvidia:
    # SGLang logs leave 0.8 GiB in use on one GPU before loading, and 1.1 to 1.9 GiB on eight.
    context_gib: 0.7
    communicator_gib: 1.2
    # gpt-oss on H200 profiles about the same at TP8 as at TP1.
    collective_buffers_gib: 0.3
    # Copies of each peer's tokens under DP attention: DeepSeek-V4 at DP8 profiles 1.2 MiB a token.
    gathered_copies: 4
    # For each graph and plain GQA layer. gpt-oss: 150 graphs take 1.0 GiB; MiniMax-M2.5: 102 take 1.3 GiB.
    full_graph_kib: 175
    piecewise_graph_kib: 150
    # Three H100 incidents ran out with about 2 GiB unaccounted for.
    workspace_gib: 2.1
    long_context_gib: 0
    unprofiled_long_context_copies: 0

  # Blackwell, whose kernel libraries take more.
  nvidia_with_fp4:
    context_gib: 0.7
    communicator_gib: 1.2
    # Logs of four models on GB300 and RTX PRO 6000 leave 2.3 to 3.5 GiB beside weights and activations.
    collective_buffers_gib: 2.6
    gathered_copies: 4
    full_graph_kib: 175
    piecewise_graph_kib: 175
    # FlashInfer's MoE workspace asked for 1.6 to 2.8 GiB on the first real forward pass.
    workspace_gib: 1.8
    # Long-context recipes died with up to 10 GiB unaccounted for; fixed-length ones run with 7.
    long_context_gib: 4.8
    unprofiled_long_context_copies: 0

  amd:
    # An idle MI355X has about 281 of 288 GiB free once its ranks are connected.
    context_gib: 1.5
    communicator_gib: 5.5
    # Kimi-K3 logs leave 6.4 to 7.3 GiB beside weights and activations.
    collective_buffers_gib: 6
    # DeepSeek-V4 profiles 26 GiB at DP4 and 53 GiB at DP8, with 8,192 tokens.
    gathered_copies: 18
    # Kimi-K2.5: 35 full graphs take 0.6 GiB, and 51 piecewise ones add 6.7 GiB.
    full_graph_kib: 150
    piecewise_graph_kib: 1400
    workspace_gib: 0.5
    # Deep prefills exhausted Kimi-K3 and DeepSeek-V4 recipes that had 7 GiB unaccounted for.
    long_context_gib: 8.5
    # GLM-5.2 ran out in SGLang with chunks of 131,072 tokens, which fixed-length recipes survive.
    unprofiled_long_context_copies: 1.2

  runtime_gib: 0.5
  # Kimi-K3 over two H200 nodes logs 2.3 to 3.0 GiB outside PyTorch.
  network_buffers_gib: 1.7

  # Live copies of a token's hidden state and of its queries. Kimi-K3 at TP8 profiles 0.27 MiB a token, and 0.37 with its draft.
  activation_copies: 8
  query_copies: 4
  # SGLang's fused kernels keep less: merged recipes run with 0.7 of the estimate left.
  unprofiled_share: 0.5
  # vLLM 0.11 logs 38.5 bytes a logit for three vocabularies. Later samplers do not sort.
  sorting_bytes_per_logit: 38.5
  sampler_bytes_per_logit: 12
  # vLLM gathers 40 contexts of 132-byte indexer keys.
  indexer_bytes_per_position: 5280
  # DeepSeek-V4's profiled peak is 6.4 GiB at no tokens, of which the indexer explains 1.3.
  compressed_workspace_gib: 4.7
  image_gib: 0.5

  # Graph memory for one layer against plain GQA. Kimi-K2.5: 275 KiB; GLM-5.1: 330; DeepSeek-V4 and Kimi-K3: about 490.
  kernels: { latent: 1.6, indexed: 2, recurrent_or_compressed: 2.9 }
  # The shared pool, in forward passes of the largest size. Kimi-K3's 262 graphs up to 8,192 tokens took 14.84 GiB.
  graph_pool_copies: 1.4
  draft_graph_passes: 3
  # For each graph. Logs of five models give 3 to 18; kernels compiled on first use add minutes that this leaves out.
  capture_ms_per_layer: 7

  # These two were tuned on the incidents.
  long_context_share: 0.27
  score_copies: 8.5

  # Standard deviations, as shares: of what the engine measures before it sizes its pool, and of the rest.
  inside_spread: 0.3
  outside_spread: 0.2

  # On 840 GiB nodes, DeepSeek-V4 died with 184 GiB left and ran with 264.
  host_margin_gib: 200
