schema: 1
name: glm-5
aliases: [glm5, glm5.1]
model_type: glm_moe_dsa
source: config.json of zai-org/GLM-5-FP8 and GLM-5.1-FP8
second_hand: the formats of AMD's checkpoints are inferred from their names and sizes
hidden: 6144
vocab: 154880
context: 202752
agentic_workload: agentx-256k
attention:
  - { kind: mla, layers: 78, heads: 64, q_rank: 2048, kv_rank: 512, rope_dim: 64, nope_dim: 192, v_dim: 256, sparse: { heads: 32, dim: 128, top_k: 2048 } }
ffn:
  - { kind: dense, layers: 3, width: 12288 }
  - { kind: moe, layers: 75, experts: 256, top_k: 8, width: 2048, shared_width: 2048 }
checkpoints:
  - { id: zai-org/GLM-5-FP8, also: [zai-org/GLM-5.1-FP8], experts: fp8, shared: fp8, attention: fp8, size_gib: 705 }
  - { id: nvidia/GLM-5-NVFP4, experts: nvfp4, shared: nvfp4, draft: bf16, fp8_kv: true }
  - { id: nvidia/GLM-5.1-NVFP4, experts: nvfp4, draft: bf16, fp8_kv: true }
  - { id: amd/GLM-5.1-MXFP4, also: [amd/GLM-5-MXFP4], experts: mxfp4, shared: mxfp4, draft: bf16 }
  - { id: zai-org/GLM-5, also: [zai-org/GLM-5.1], experts: bf16 }
drafts:
  - { method: mtp, layers: 1, inputs: 2 }
