# InferenceX's AgentX replay, as a server sees it in a one-hour run. Lengths are tokens.
schema: 1
workloads:
  - name: agentx
    mean_input: 147000
    median_input: 104000
    longest_input: 1000000
    mean_output: 1060
    median_output: 440
    # What an ideal prefix cache still has to prefill.
    mean_new_input: 4000
    median_new_input: 1700
    # Of a prompt, what other live requests hold too: runs that lose every prefix still hit this much.
    shared_prefix: 0.14
    # A lane turns once in (latency + think_s) / streams: its main chain and its subagents each pause between turns.
    streams: 1.35
    think_s: 24.9
    # Pauses are lognormal with the corpus's median, and the client cuts them off.
    median_think_s: 3.84
    longest_think_s: 300
    # The client skips ahead when nothing has been in flight for this long.
    idle_cap_s: 10
    # A lane that turns faster gets deeper into its traces within the hour. With pace = reference_turn_s / seconds a turn:
    # input = mean_input x pace ^ depth_exponent, and output = mean_output x pace ^ output_exponent.
    reference_turn_s: 23
    depth_exponent: 0.26
    output_exponent: 0.2
    # The replay is seeded, so every run with as many lanes plays the same traces. Their figures, over those of all lanes:
    first_lanes:
      1: { input: 1.25, output: 1.57, pause: 0.8, depth: 2.4 }
      2: { input: 0.88, output: 1.23, pause: 0.84, depth: 3.9 }
      4: { input: 1.28, output: 1.23, pause: 1.21, depth: 2.2 }
      6: { input: 1.12, output: 1.26, pause: 1.4, depth: 1 }
      8: { input: 1.03, output: 1.05, pause: 1.03, depth: 2.6 }
      10: { input: 1.01, output: 1.03, pause: 1, depth: 1.5 }
      12: { input: 0.99, output: 1.07, pause: 1.2, depth: 1.2 }
      16: { input: 1.01, output: 0.93, pause: 1.02, depth: 2 }
      24: { input: 1.1, output: 0.96, pause: 1.02, depth: 1.8 }
      32: { input: 1.27, output: 1, pause: 1.14, depth: 2.4 }
      48: { input: 1.23, output: 1.02, pause: 1.18, depth: 1.8 }
      64: { input: 0.95, output: 0.99, pause: 0.89, depth: 1 }
      128: { input: 0.91, output: 1.02, pause: 0.95, depth: 1.1 }
      256: { input: 1, output: 1, pause: 1, depth: 1 }
    source: least squares on the lengths, request rates and latencies of published AgentX runs (SemiAnalysis InferenceX, August to November 2026)
  - name: agentx-256k
    mean_input: 101000
    median_input: 89000
    longest_input: 256000
    mean_output: 860
    median_output: 376
    mean_new_input: 4000
    median_new_input: 1700
    shared_prefix: 0.14
    streams: 1.35
    think_s: 24.9
    median_think_s: 2.55
    longest_think_s: 300
    idle_cap_s: 10
    reference_turn_s: 23
    # Dropping requests above 256,000 tokens leaves little depth to reach.
    depth_exponent: 0
    # Where no lanes were measured: output = mean_output x (1 + excess / lanes), and likewise the input.
    first_lane_excess: 0.85
    first_lane_depth: 0.8
    source: AgentX methodology page (SemiAnalysisAI/InferenceX-app); timing as for agentx
