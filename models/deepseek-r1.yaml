schema: 1
name: deepseek-r1
aliases: [dsr1, deepseek-v3, deepseek-v3.1]
model_type: deepseek_v3
source: config.json of deepseek-ai/DeepSeek-R1
second_hand: the four-bit formats follow nvidia/DeepSeek-V3.1-NVFP4
hidden: 7168
vocab: 129280
context: 163840
agentic_workload: agentx-256k
attention:
  - { kind: mla, layers: 61, heads: 128, q_rank: 1536, kv_rank: 512, rope_dim: 64, nope_dim: 128, v_dim: 128 }
ffn:
  - { kind: dense, layers: 3, width: 18432 }
  - { kind: moe, layers: 58, experts: 256, top_k: 8, width: 2048, shared_width: 2048 }
checkpoints:
  - { id: deepseek-ai/DeepSeek-R1-0528, also: [deepseek-ai/DeepSeek-R1, deepseek-r1-fp8], experts: fp8, shared: fp8, attention: fp8, size_gib: 641.3 }
  - id: nvidia/DeepSeek-R1-0528-FP4-V2
    also: [nvidia/DeepSeek-R1-0528-NVFP4-v2, nvidia/DeepSeek-R1-0528-FP4, nvidia/DeepSeek-V3.1-NVFP4, deepseek-r1-fp4]
    experts: nvfp4
    shared: nvfp4
    attention_output: nvfp4
    draft: bf16
    fp8_kv: true
  - { id: amd/DeepSeek-R1-0528-MXFP4, also: [amd/DeepSeek-R1-0528-MXFP4-v2, amd/DeepSeek-R1-0528-MXFP4-Preview], experts: mxfp4, shared: mxfp4, draft: bf16 }
drafts:
  - { method: mtp, layers: 1, inputs: 2 }
