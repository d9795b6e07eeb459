# Memory is what the runtime reports in public start-up logs. Rates are dense peaks, for one GPU in one direction.
# host_link_gb_s is our estimate of what PCIe 5 or NVLink-C2C delivers to one GPU.
schema: 1
gpus:
  - name: a100
    vendor: nvidia
    architecture: sm80
    memory_gib: 79.25
    hbm_tb_s: 2.039
    bf16_tflops: 312
    scale_up_gb_s: 300
    scale_out_gb_s: 25
    host_link_gb_s: 25
    domain: 8
    gpus_per_node: 8
    source: ai-dynamo/aiconfigurator, systems/; the 80 GB SXM card
  - name: h20
    vendor: nvidia
    architecture: sm90
    memory_gib: 95.0
    hbm_tb_s: 4.0
    bf16_tflops: 148
    fp8_tflops: 296
    scale_up_gb_s: 450
    scale_out_gb_s: 50
    host_link_gb_s: 55
    domain: 8
    gpus_per_node: 8
    source: willitrunai.com, h20-96gb (second-hand); memory and network are our estimates
  - name: h20-3e
    aliases: [h20-141gb]
    vendor: nvidia
    architecture: sm90
    memory_gib: 139.72
    hbm_tb_s: 4.8
    bf16_tflops: 148
    fp8_tflops: 296
    scale_up_gb_s: 450
    scale_out_gb_s: 50
    host_link_gb_s: 55
    domain: 8
    gpus_per_node: 8
    source: memory from a public start-up log; rates taken from the H20 and bandwidth from the H200 (second-hand)
  - name: h100
    vendor: nvidia
    architecture: sm90
    memory_gib: 79.18
    hbm_tb_s: 3.35
    bf16_tflops: 989
    fp8_tflops: 1979
    scale_up_gb_s: 450
    scale_out_gb_s: 50
    host_link_gb_s: 55
    domain: 8
    gpus_per_node: 8
    source: SemiAnalysisAI/InferenceX-app, gpu-specs.ts
  - name: h200
    vendor: nvidia
    architecture: sm90
    memory_gib: 139.8
    hbm_tb_s: 4.8
    bf16_tflops: 989
    fp8_tflops: 1979
    scale_up_gb_s: 450
    scale_out_gb_s: 50
    host_link_gb_s: 55
    domain: 8
    gpus_per_node: 8
    source: SemiAnalysisAI/InferenceX-app, gpu-specs.ts
  - name: b200
    vendor: nvidia
    architecture: sm100
    memory_gib: 178.35
    hbm_tb_s: 8
    bf16_tflops: 2250
    fp8_tflops: 4500
    fp4_tflops: 9000
    scale_up_gb_s: 900
    scale_out_gb_s: 50
    host_link_gb_s: 55
    domain: 8
    gpus_per_node: 8
    source: SemiAnalysisAI/InferenceX-app, gpu-specs.ts
  - name: b300
    vendor: nvidia
    architecture: sm100
    memory_gib: 267.69
    hbm_tb_s: 8
    bf16_tflops: 2250
    fp8_tflops: 4500
    fp4_tflops: 13500
    scale_up_gb_s: 900
    scale_out_gb_s: 100
    host_link_gb_s: 55
    domain: 8
    gpus_per_node: 8
    source: SemiAnalysisAI/InferenceX-app, gpu-specs.ts
  - name: gb200
    vendor: nvidia
    architecture: sm100
    memory_gib: 184.31
    hbm_tb_s: 8
    bf16_tflops: 2500
    fp8_tflops: 5000
    fp4_tflops: 10000
    scale_up_gb_s: 900
    scale_out_gb_s: 100
    host_link_gb_s: 200
    domain: 72
    gpus_per_node: 4
    source: SemiAnalysisAI/InferenceX-app, gpu-specs.ts
  - name: gb300
    vendor: nvidia
    architecture: sm100
    memory_gib: 276.5
    hbm_tb_s: 8
    bf16_tflops: 2500
    fp8_tflops: 5000
    fp4_tflops: 15000
    scale_up_gb_s: 900
    scale_out_gb_s: 100
    host_link_gb_s: 200
    domain: 72
    gpus_per_node: 4
    source: SemiAnalysisAI/InferenceX-app, gpu-specs.ts
  - name: mi300x
    vendor: amd
    architecture: gfx942
    memory_gib: 191.98
    hbm_tb_s: 5.3
    bf16_tflops: 1307
    fp8_tflops: 2615
    scale_up_gb_s: 448
    scale_out_gb_s: 50
    host_link_gb_s: 55
    domain: 8
    gpus_per_node: 8
    source: SemiAnalysisAI/InferenceX-app, gpu-specs.ts
  - name: mi325x
    vendor: amd
    architecture: gfx942
    memory_gib: 255.98
    hbm_tb_s: 6
    bf16_tflops: 1307
    fp8_tflops: 2615
    scale_up_gb_s: 448
    scale_out_gb_s: 50
    host_link_gb_s: 55
    domain: 8
    gpus_per_node: 8
    source: SemiAnalysisAI/InferenceX-app, gpu-specs.ts
  - name: mi350x
    vendor: amd
    architecture: gfx950
    memory_gib: 287.98
    hbm_tb_s: 8
    bf16_tflops: 2307
    fp8_tflops: 4614
    fp4_tflops: 9228
    scale_up_gb_s: 576
    scale_out_gb_s: 50
    host_link_gb_s: 55
    domain: 8
    gpus_per_node: 8
    source: the MI355X's figures, with rates scaled by AMD's peak clocks (2.2 against 2.4 GHz)
  - name: mi355x
    vendor: amd
    architecture: gfx950
    memory_gib: 287.98
    hbm_tb_s: 8
    bf16_tflops: 2516
    fp8_tflops: 5033
    fp4_tflops: 10066
    scale_up_gb_s: 576
    scale_out_gb_s: 50
    host_link_gb_s: 55
    domain: 8
    gpus_per_node: 8
    source: SemiAnalysisAI/InferenceX-app, gpu-specs.ts
  - name: rtx6000pro
    aliases: [rtx-pro-6000]
    vendor: nvidia
    architecture: sm120
    memory_gib: 94.97
    hbm_tb_s: 1.792
    bf16_tflops: 467.8
    fp8_tflops: 935.6
    fp4_tflops: 1871.2
    scale_up_gb_s: 64
    scale_out_gb_s: 50
    host_link_gb_s: 55
    domain: 8
    gpus_per_node: 8
    source: ai-dynamo/aiconfigurator, systems/
