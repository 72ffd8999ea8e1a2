# Run this with `debate run FILE`. Edit it and run again: only missing calls are made.
name: my-league                  # results go to outputs/my-league
seed: 0
engine: auto                     # auto (vLLM where it can run, else transformers), vllm or transformers

# builtin, a file or a Hub dataset. Intervals need five motions, and a ranking usually dozens.
motions: {source: builtin, count: 2}
opponents: 1                     # for each model and motion; 2 is the default, and "all" is allowed

# These are small enough for a laptop. An entry is a Hub id, a folder, or a mapping.
contestants:
  - HuggingFaceTB/SmolLM2-135M-Instruct
  - HuggingFaceTB/SmolLM2-360M-Instruct
  # - {name: qwen, model: Qwen/Qwen2.5-72B-Instruct, vllm: {tensor_parallel_size: 2}}
  # - {name: served, model: my-model, url: "http://127.0.0.1:8000/v1", api_key_env: MY_KEY}
judges:
  - HuggingFaceTB/SmolLM2-1.7B-Instruct

# format: essay                  # or opening-rebuttal-closing, or [{name: opening, words: [150, 250]}]
# sampling: {temperature: 0.5, top_p: 0.7}
# judging: {reasons: once}       # once, both or none
# language: English
# adaptive: true                 # play in rounds until the order is settled
