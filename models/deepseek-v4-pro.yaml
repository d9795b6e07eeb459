schema: 1
name: deepseek-v4-pro
aliases: [dsv4, dsv4pro]
model_type: deepseek_v4
source: config.json of deepseek-ai/DeepSeek-V4-Pro
hidden: 7168
vocab: 129280
context: 1048576
residual_streams: 4
agentic_workload: agentx
attention:
  - { kind: compressed, layers: 30, heads: 128, head_dim: 512, q_rank: 1536, out_groups: 16, out_rank: 1024, window: 128, ratio: 4, sparse: { heads: 64, dim: 128, top_k: 1024 } }
  - { kind: compressed, layers: 31, heads: 128, head_dim: 512, q_rank: 1536, out_groups: 16, out_rank: 1024, window: 128, ratio: 128 }
ffn:
  - { kind: moe, layers: 61, experts: 384, top_k: 6, width: 3072, shared_width: 3072 }
# Logs on B300 and MI355X show the 384-wide slices of TP8 padded to 512.
checkpoints:
  - { id: deepseek-ai/DeepSeek-V4-Pro, experts: mxfp4, expert_tile: 256, shared: fp8, attention: fp8, fp8_kv: true, size_gib: 805.33 }
  - { id: deepseek-ai/DeepSeek-V4-Pro-DSpark, also: [deepseek-ai/DeepSeek-V4-Pro-0813], experts: mxfp4, expert_tile: 256, shared: fp8, attention: fp8, fp8_kv: true }
  - { id: nvidia/DeepSeek-V4-Pro-NVFP4, experts: nvfp4, shared: fp8, attention: fp8, fp8_kv: true }
  - { id: sgl-project/DeepSeek-V4-Pro-FP8, experts: fp8, shared: fp8, attention: fp8, fp8_kv: true }
drafts:
  - { method: mtp, layers: 1, inputs: 2 }
  - { method: dspark, layers: 3, inputs: 3, block_size: 5, usual_len: 6 }
