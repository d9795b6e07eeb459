schema: 1
name: qwen3-30b-a3b
model_type: qwen3_moe
source: config.json of Qwen/Qwen3-30B-A3B
hidden: 2048
vocab: 151936
context: 40960
agentic_workload: agentx-256k
attention:
  - { kind: gqa, layers: 48, heads: 32, kv_heads: 4, head_dim: 128 }
ffn:
  - { kind: moe, layers: 48, experts: 128, top_k: 8, width: 768 }
checkpoints:
  - { id: Qwen/Qwen3-30B-A3B, experts: bf16 }
  - { id: Qwen/Qwen3-30B-A3B-FP8, experts: fp8, attention: fp8 }
