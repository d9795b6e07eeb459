schema: 1
name: deepseek-v3.2
aliases: [dsv32]
model_type: deepseek_v32
source: config.json of deepseek-ai/DeepSeek-V3.2
hidden: 7168
vocab: 129280
context: 163840
agentic_workload: agentx-256k
attention:
  - { kind: mla, layers: 61, heads: 128, q_rank: 1536, kv_rank: 512, rope_dim: 64, nope_dim: 128, v_dim: 128, sparse: { heads: 64, dim: 128, top_k: 2048 } }
ffn:
  - { kind: dense, layers: 3, width: 18432 }
  - { kind: moe, layers: 58, experts: 256, top_k: 8, width: 2048, shared_width: 2048 }
checkpoints:
  - { id: deepseek-ai/DeepSeek-V3.2, also: [deepseek-ai/DeepSeek-V3.2-Exp], experts: fp8, shared: fp8, attention: fp8 }
drafts:
  - { method: mtp, layers: 1, inputs: 2 }
