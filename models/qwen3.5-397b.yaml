schema: 1
name: qwen3.5-397b
aliases: [qwen3.5]
model_type: qwen3_5_moe
source: config.json of Qwen/Qwen3.5-397B-A17B
second_hand: the formats of the FP8, MXFP4 and V2 checkpoints are inferred from their names
hidden: 4096
vocab: 248320
context: 262144
vision_params: 0.41e9
agentic_workload: agentx-256k
attention:
  - { kind: linear, layers: 45, key_heads: 16, value_heads: 64, head_dim: 128, conv: 4 }
  - { kind: gqa, layers: 15, heads: 32, kv_heads: 2, head_dim: 256, output_gate: true }
ffn:
  - { kind: moe, layers: 60, experts: 512, top_k: 10, width: 1024, shared_width: 1024 }
checkpoints:
  - { id: Qwen/Qwen3.5-397B-A17B-FP8, experts: fp8, shared: fp8, attention: fp8 }
  - { id: Qwen/Qwen3.5-397B-A17B, experts: bf16, size_gib: 752 }
  - { id: nvidia/Qwen3.5-397B-A17B-NVFP4, also: [nvidia/Qwen3.5-397B-A17B-NVFP4-V2], experts: nvfp4, draft: bf16, fp8_kv: true, size_gib: 233 }
  - { id: amd/Qwen3.5-397B-A17B-MXFP4, experts: mxfp4, draft: bf16 }
  - { id: amd/Qwen3.5-397B-A17B-MXFP4-AttnFP8-V2, experts: mxfp4, attention: fp8, draft: bf16 }
drafts:
  - { method: mtp, layers: 1, inputs: 2 }
