import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from debate.serving.embedded.sampling import sample

rows = st.tuples(
    st.sampled_from([0.0, 0.3, 1.0, 4.0]),
    st.sampled_from([0.01, 0.7, 0.95, 1.0]),
    st.floats(0, 0.999),
)


@given(st.lists(rows, min_size=1, max_size=5), st.integers(0, 99))
def test_a_draw_falls_on_its_share_of_the_nucleus(settings, seed):
    logits = torch.randn(len(settings), 700, generator=torch.Generator().manual_seed(seed)) * 2
    tokens = sample(logits, *zip(*settings, strict=True))
    for scores, token, (temperature, top_p, chance) in zip(logits, tokens, settings, strict=True):
        if not temperature:
            assert token == scores.argmax()
            continue
        shares = (scores.double() / temperature).softmax(-1).numpy()
        ranked = np.sort(shares)[::-1]
        nucleus = ranked[ranked.cumsum() - ranked < top_p].sum()
        before = shares[shares > shares[token]].sum()
        assert before - 1e-4 <= chance * nucleus <= before + shares[token] + 1e-4


def test_a_banned_token_is_never_drawn():
    logits = torch.full((3, 700), -torch.inf)
    logits[:, :40] = torch.randn(40, generator=torch.Generator().manual_seed(3))
    for top_p in (1.0, 1 - 1e-9):
        assert max(sample(logits, [0.7, 1.0, 1.3], [top_p] * 3, [1 - 1e-12] * 3)) < 40
