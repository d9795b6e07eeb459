schema: 1
name: qwen3-235b-a22b
model_type: qwen3_moe
source: config.json of Qwen/Qwen3-235B-A22B
hidden: 4096
vocab: 151936
context: 40960
agentic_workload: agentx-256k
attention:
  - { kind: gqa, layers: 94, heads: 64, kv_heads: 4, head_dim: 128 }
ffn:
  - { kind: moe, layers: 94, experts: 128, top_k: 8, width: 1536 }
checkpoints:
  - { id: Qwen/Qwen3-235B-A22B, experts: bf16 }
  - { id: Qwen/Qwen3-235B-A22B-FP8, experts: fp8, attention: fp8 }
