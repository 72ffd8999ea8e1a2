# Open models that need no Hub token. Each fits on one 24 GB card.
name: gpu
seed: 0
engine: vllm
motions: {source: builtin, count: 50}
opponents: 2
contestants:
  - HuggingFaceTB/SmolLM2-1.7B-Instruct
  - ibm-granite/granite-3.3-2b-instruct
  - microsoft/Phi-3.5-mini-instruct
  - {model: HuggingFaceTB/SmolLM3-3B, thinking: false}
judges:
  - Qwen/Qwen2.5-7B-Instruct
