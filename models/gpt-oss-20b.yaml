schema: 1
name: gpt-oss-20b
aliases: [gptoss20b]
model_type: gpt_oss
source: config.json of openai/gpt-oss-20b
hidden: 2880
vocab: 201088
context: 131072
agentic_workload: agentx-256k
attention:
  - { kind: gqa, layers: 12, heads: 64, kv_heads: 8, head_dim: 64, window: 128 }
  - { kind: gqa, layers: 12, heads: 64, kv_heads: 8, head_dim: 64 }
ffn:
  - { kind: moe, layers: 24, experts: 32, top_k: 4, width: 2880 }
checkpoints:
  - { id: openai/gpt-oss-20b, experts: mxfp4 }
