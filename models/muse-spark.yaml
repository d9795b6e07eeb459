schema: 1
name: muse-spark
aliases: [musespark]
model_type: muse_spark
source: SemiAnalysisAI/InferenceX-app, model-architectures.ts
second_hand: the experts' latent width is inferred from 816B parameters; vocabulary, context, format and model type are guesses
hidden: 8192
vocab: 202048
context: 262144
agentic_workload: agentx-256k
attention:
  - { kind: gqa, layers: 46, heads: 128, kv_heads: 16, head_dim: 64, window: 2048 }
  - { kind: gqa, layers: 16, heads: 128, kv_heads: 16, head_dim: 64 }
ffn:
  - { kind: moe, layers: 62, experts: 256, top_k: 8, width: 4096, latent: 4096 }
checkpoints:
  - { id: muse-spark-fp8, experts: fp8 }
