schema: 1
name: llama-70b
aliases: [llama70b, llama-3.1-70b, llama-3.3-70b]
model_type: llama
source: config.json of meta-llama/Meta-Llama-3.1-70B
hidden: 8192
vocab: 128256
context: 131072
agentic_workload: agentx-256k
attention:
  - { kind: gqa, layers: 80, heads: 64, kv_heads: 8, head_dim: 128 }
ffn:
  - { kind: dense, layers: 80, width: 28672 }
checkpoints:
  - { id: meta-llama/Llama-3.3-70B-Instruct, also: [meta-llama/Llama-3.1-70B-Instruct, meta-llama/Meta-Llama-3.1-70B], experts: bf16 }
  - { id: nvidia/Llama-3.3-70B-Instruct-FP8, also: [amd/Llama-3.3-70B-Instruct-FP8-KV], experts: fp8, attention: fp8, fp8_kv: true }
  - { id: nvidia/Llama-3.3-70B-Instruct-FP4, experts: nvfp4, attention: nvfp4, fp8_kv: true }
  - { id: amd/Llama-3.3-70B-Instruct-MXFP4-Preview, experts: mxfp4, attention: mxfp4 }
