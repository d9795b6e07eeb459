schema: 1
name: qwen3-32b
model_type: qwen3
source: config.json of Qwen/Qwen3-32B
hidden: 5120
vocab: 151936
context: 40960
agentic_workload: agentx-256k
attention:
  - { kind: gqa, layers: 64, heads: 64, kv_heads: 8, head_dim: 128 }
ffn:
  - { kind: dense, layers: 64, width: 25600 }
checkpoints:
  - { id: Qwen/Qwen3-32B, experts: bf16 }
  - { id: Qwen/Qwen3-32B-FP8, experts: fp8, attention: fp8 }
