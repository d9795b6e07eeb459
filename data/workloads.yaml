# InferenceX's AgentX replay, as a server sees it in a one-hour run. Lengths are tokens.
schema: 1
workloads:
  - name: agentx
    mean_input: 149000
    median_input: 105000
    longest_input: 1000000
    mean_output: 1000
    median_output: 433
    # What an ideal prefix cache still has to prefill.
    mean_new_input: 4000
    median_new_input: 1700
    # Published runs give a lane one turn every 18.7 s + 0.68 x latency. That is 1 / 0.68 chains
    # (the main one and its subagents), each pausing for 18.7 / 0.68 s.
    streams: 1.47
    think_s: 27.5
    # Pauses are lognormal with the corpus's median, and the client cuts them off.
    median_think_s: 3.84
    longest_think_s: 300
    # The client skips ahead when nothing has been in flight for this long.
    idle_cap_s: 10
    # A lane that turns faster gets deeper into its traces within the hour:
    # input = mean_input x (reference_turn_s / seconds a turn) ^ depth_exponent.
    reference_turn_s: 23
    depth_exponent: 0.45
    # The seeded first lanes play traces with longer answers: output = mean_output x (1 + excess / lanes).
    first_lane_excess: 0.85
    # Their prompts are longer too, by the same formula.
    first_lane_depth: 0.45
    source: published AgentX runs of DeepSeek-V4.1-Flash (SemiAnalysis InferenceX dashboard, November 2026)
  - name: agentx-256k
    mean_input: 101000
    median_input: 89000
    longest_input: 256000
    mean_output: 860
    median_output: 376
    mean_new_input: 4000
    median_new_input: 1700
    streams: 1.47
    think_s: 27.5
    median_think_s: 2.55
    longest_think_s: 300
    idle_cap_s: 10
    reference_turn_s: 23
    # Dropping requests above 256,000 tokens leaves little depth to reach.
    depth_exponent: 0
    first_lane_excess: 0.85
    first_lane_depth: 0.2
    source: AgentX methodology page (SemiAnalysisAI/InferenceX-app); timing as for agentx
