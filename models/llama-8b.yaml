schema: 1
name: llama-8b
aliases: [llama8b, llama-3.1-8b]
model_type: llama
source: config.json of meta-llama/Meta-Llama-3.1-8B
hidden: 4096
vocab: 128256
context: 131072
agentic_workload: agentx-256k
attention:
  - { kind: gqa, layers: 32, heads: 32, kv_heads: 8, head_dim: 128 }
ffn:
  - { kind: dense, layers: 32, width: 14336 }
checkpoints:
  - { id: meta-llama/Llama-3.1-8B-Instruct, also: [meta-llama/Meta-Llama-3.1-8B], experts: bf16 }
