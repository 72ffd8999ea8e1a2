"""Settings: the portable experiment, and how this machine serves its models."""

from debate.config.experiment import Experiment, Judging, MotionSource, Sampling, Turn
from debate.config.league import Config
from debate.config.loading import load_config, parse_model
from debate.config.model import Model, Serving

__all__ = [
    "Config",
    "Experiment",
    "Judging",
    "Model",
    "MotionSource",
    "Sampling",
    "Serving",
    "Turn",
    "load_config",
    "parse_model",
]
