# A demonstration that needs no GPU, key or server. Two motions are far too few for a ranking.
name: quickstart
seed: 0
engine: transformers
motions: {source: builtin, count: 2}
opponents: 1
contestants:
  - {name: smol-135m, model: HuggingFaceTB/SmolLM2-135M-Instruct}
  - {name: smol-135m-hot, model: HuggingFaceTB/SmolLM2-135M-Instruct, sampling: {temperature: 1.2, top_p: 0.95}}
  - {name: smol-360m, model: HuggingFaceTB/SmolLM2-360M-Instruct}
judges:
  - {name: smol-1.7b, model: HuggingFaceTB/SmolLM2-1.7B-Instruct}
judging: {max_tokens: 64}
