schema: 1
name: gpt-oss-120b
aliases: [gptoss, gptoss120b]
model_type: gpt_oss
source: config.json of openai/gpt-oss-120b; SpecForge's gpt-oss-120B-eagle3.json for lmsys's draft, whose shape NVIDIA's is assumed to have
hidden: 2880
vocab: 201088
context: 131072
agentic_workload: agentx-256k
attention:
  - { kind: gqa, layers: 18, heads: 64, kv_heads: 8, head_dim: 64, window: 128 }
  - { kind: gqa, layers: 18, heads: 64, kv_heads: 8, head_dim: 64 }
ffn:
  - { kind: moe, layers: 36, experts: 128, top_k: 4, width: 2880 }
checkpoints:
  - { id: openai/gpt-oss-120b, also: [amd/gpt-oss-120b-w-mxfp4-a-fp8], experts: mxfp4, size_gib: 60.77 }
drafts:
  # Its layer is assumed to be the next draft's. It uses the target's head, by SGLang's pull request 9739.
  - method: eagle3
    id: nvidia/gpt-oss-120b-Eagle3-v3
    layers: 1
    inputs: 3
    ffn: { kind: dense, layers: 1, width: 17280 }
  - method: eagle3
    id: lmsys/EAGLE3-gpt-oss-120b-bf16
    layers: 1
    inputs: 3
    vocab: 32000
    ffn: { kind: dense, layers: 1, width: 17280 }
