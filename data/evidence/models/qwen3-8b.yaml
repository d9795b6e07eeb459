schema: 1
name: qwen3-8b
model_type: qwen3
source: Qwen3 technical report (arXiv 2505.09388)
hidden: 4096
vocab: 151936
context: 40960
agentic_workload: agentx-256k
attention:
  - { kind: gqa, layers: 36, heads: 32, kv_heads: 8, head_dim: 128 }
ffn:
  - { kind: dense, layers: 36, width: 12288 }
checkpoints:
  - { id: Qwen/Qwen3-8B, also: [deepseek-ai/DeepSeek-R1-0528-Qwen3-8B], experts: bf16 }
  - { id: Qwen/Qwen3-8B-FP8, experts: fp8, attention: fp8 }
drafts:
  - { method: eagle3, id: lab/dense-eagle3, layers: 1, inputs: 3, vocab: 32000 }
