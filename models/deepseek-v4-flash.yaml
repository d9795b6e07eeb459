schema: 1
name: deepseek-v4-flash
aliases: [dsv4flash]
model_type: deepseek_v4
source: config.json of deepseek-ai/DeepSeek-V4-Flash
hidden: 4096
vocab: 129280
context: 1048576
residual_streams: 4
agentic_workload: agentx
attention:
  - { kind: compressed, layers: 2, heads: 64, head_dim: 512, q_rank: 1024, out_groups: 8, out_rank: 1024, window: 128 }
  - { kind: compressed, layers: 21, heads: 64, head_dim: 512, q_rank: 1024, out_groups: 8, out_rank: 1024, window: 128, ratio: 4, sparse: { heads: 64, dim: 128, top_k: 512 } }
  - { kind: compressed, layers: 20, heads: 64, head_dim: 512, q_rank: 1024, out_groups: 8, out_rank: 1024, window: 128, ratio: 128 }
ffn:
  - { kind: moe, layers: 43, experts: 256, top_k: 6, width: 2048, shared_width: 2048 }
checkpoints:
  - { id: deepseek-ai/DeepSeek-V4-Flash, experts: mxfp4, shared: fp8, attention: fp8, fp8_kv: true }
  - { id: deepseek-ai/DeepSeek-V4-Flash-DSpark, also: [deepseek-ai/DeepSeek-V4-Flash-0731], experts: mxfp4, shared: fp8, attention: fp8, fp8_kv: true }
  - { id: sgl-project/DeepSeek-V4-Flash-FP8, experts: fp8, shared: fp8, attention: fp8, fp8_kv: true }
drafts:
  - { method: mtp, layers: 1, inputs: 2 }
  - { method: dspark, layers: 3, inputs: 3, block_size: 5, usual_len: 5 }
