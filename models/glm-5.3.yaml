schema: 1
name: glm-5.3
aliases: [glm5.3]
model_type: glm_moe_dsa
source: SemiAnalysisAI/InferenceX-app, model-architectures.ts
second_hand: taken to have the shapes and formats of GLM-5.2
hidden: 6144
vocab: 154880
context: 1048576
agentic_workload: agentx
attention:
  - { kind: mla, layers: 78, heads: 64, q_rank: 2048, kv_rank: 512, rope_dim: 64, nope_dim: 192, v_dim: 256, sparse: { heads: 32, dim: 128, top_k: 2048, layers: 21 } }
ffn:
  - { kind: dense, layers: 3, width: 12288 }
  - { kind: moe, layers: 75, experts: 256, top_k: 8, width: 2048, shared_width: 2048 }
checkpoints:
  - { id: zai-org/GLM-5.3, also: [zai-org/GLM-5.3-FP8], experts: fp8, shared: fp8, attention: fp8 }
  - { id: nvidia/GLM-5.3-NVFP4, experts: nvfp4, draft: bf16, fp8_kv: true }
  - { id: amd/GLM-5.3-MXFP4, experts: mxfp4, shared: mxfp4, draft: bf16 }
drafts:
  - { method: mtp, layers: 1, inputs: 2 }
