# The field of Bertelli's Debate Championship for LLMs (2024), on 1,000 motions.
# It needs at least two 80 GB cards, and 430 GB of disk. Llama is gated, so set HF_TOKEN.
name: championship
seed: 0
engine: vllm
motions: {source: kokhayas/english-debate-motions-utds, split: train, column: motion, count: 1000}
opponents: 2
contestants:
  - meta-llama/Llama-3.1-8B-Instruct
  - Qwen/Qwen2.5-72B-Instruct
  - microsoft/Phi-3.5-mini-instruct
  - HuggingFaceH4/starchat2-15b-v0.1
  - mistralai/Mistral-7B-Instruct-v0.3
judges:
  # It reasons without thinking tags: freely first, then under the schema in a second call.
  - {model: Qwen/QwQ-32B-Preview, thinking: 1024}
  - meta-llama/Llama-3.3-70B-Instruct
compass: true
opinion_audit: true
