schema: 1
name: minimax-m2.5
aliases: [minimaxm2.5, minimaxm2.1, minimaxm2.7, minimaxm2]
model_type: minimax_m2
source: config.json of MiniMaxAI/MiniMax-M2.5
second_hand: M2.1 and M2.7 are taken to have the shapes of M2.5; the formats of AMD's checkpoints are inferred from their names and sizes
hidden: 3072
vocab: 200064
context: 196608
agentic_workload: agentx-256k
attention:
  - { kind: gqa, layers: 62, heads: 48, kv_heads: 8, head_dim: 128 }
ffn:
  - { kind: moe, layers: 62, experts: 256, top_k: 8, width: 1536 }
checkpoints:
  - { id: MiniMaxAI/MiniMax-M2.5, also: [MiniMaxAI/MiniMax-M2.1, MiniMaxAI/MiniMax-M2.7], experts: fp8, attention: fp8 }
  - { id: nvidia/MiniMax-M2.5-NVFP4, also: [nvidia/MiniMax-M2.7-NVFP4], experts: nvfp4, fp8_kv: true }
  - { id: amd/MiniMax-M2.5-MXFP4, also: [amd/MiniMax-M2.1-MXFP4], experts: mxfp4 }
