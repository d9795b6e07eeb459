schema: 1
name: qwen3-0.6b
model_type: qwen3
source: config.json of Qwen/Qwen3-0.6B
hidden: 1024
vocab: 151936
context: 40960
tied_embeddings: true
agentic_workload: agentx-256k
attention:
  - { kind: gqa, layers: 28, heads: 16, kv_heads: 8, head_dim: 128 }
ffn:
  - { kind: dense, layers: 28, width: 3072 }
checkpoints:
  - { id: Qwen/Qwen3-0.6B, experts: bf16 }
  - { id: Qwen/Qwen3-0.6B-FP8, experts: fp8, attention: fp8 }
