from hypothesis import given, settings
from hypothesis import strategies as st

from debate.serving.placement.board import SLEEPER_BYTES, Board, Claim
from debate.serving.placement.cards import GB, Card
from debate.serving.placement.footprint import LEAST_CONTEXTS, Footprint, size_model
from debate.serving.placement.packing import Packer
from tests.simulated_box import cards


@st.composite
def boxes(draw):
    found = []
    for node in "ab"[: draw(st.integers(1, 2))]:
        for index in range(draw(st.integers(1, 5))):
            total = draw(st.sampled_from([16, 24, 80, 80, 80])) * GB
            free = total - draw(st.sampled_from([0, 0, 0, 3, 15])) * GB
            found.append(Card(node, index, f"{node}{index}", "Card", total, free))
    return found


MODELS = st.builds(
    Footprint,
    name=st.just("m"),
    weights=st.sampled_from([1, 3, 8, 16, 30, 65, 140]).map(lambda size: size * GB),
    cache_per_context=st.integers(0, GB),
    heads=st.sampled_from([9, 32, 40, 48]),
    cache_heads=st.sampled_from([1, 3, 8]),
    most_replicas=st.none() | st.integers(1, 2),
)


@settings(max_examples=150)
@given(boxes(), st.lists(MODELS, min_size=1, max_size=6), st.booleans(), st.randoms())
def test_no_plan_overfills_a_card_and_all_work_gets_placed(box, models, sleep, rng):
    fitting = {str(i): m for i, m in enumerate(models) if not Packer(box).refusal(m)}
    board = Board(box, fitting)
    if sleep:
        board.allow_sleep(fitting, {"a": 400 * GB, "b": 400 * GB})
    for _ in range(3):
        groups = [[server] for server in fitting] + [list(fitting)[:2]] * bool(fitting)
        rng.shuffle(groups)
        claims = [Claim(g, lambda: rng.choice([0, 9]), follows=rng.random() < 0.3) for g in groups]
        board.claims = [claim for claim in claims if board.fits(claim)]
        while board.claims:
            board.arrange()
            check(board)
            running = [claim for claim in board.claims if claim.placed]
            board.claims.remove(rng.choice([c for c in running if not c.follows] or running))


def check(board):
    for card in board.cards:
        awake = sum(p.bytes_on(card) for held in board.awake.values() for p in held)
        sleepers = sum(card in p.cards for held in board.asleep.values() for p in held)
        assert awake + sleepers * SLEEPER_BYTES <= min(card.free, 0.92 * card.total)
    for server, placements in board.awake.items():
        model = board.footprints[server]
        assert len(placements) <= (model.most_replicas or 99)
        for placement in placements:
            count = len(placement.cards)
            assert model.heads % count == 0
            assert len({card.node for card in placement.cards}) == 1
            for card in placement.cards:
                # Fractions are rounded down to a thousandth.
                room = placement.bytes_on(card) + card.total / 1000
                assert room >= model.on_each(count, LEAST_CONTEXTS)


LLAMA_8B = {
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "hidden_size": 4096,
}


def test_sizes_follow_the_config_and_the_quantisation():
    def size(config=None, **options):
        model = size_model("m", 16 * GB, LLAMA_8B | (config or {}), 1000, options)
        return round(model.weights / GB), model.cache_per_context // 1000

    assert size() == (16, 131_072)
    assert size({"torch_dtype": "float32"}) == (8, 131_072)
    assert size({"quantization_config": True}, quantization="fp8") == (16, 131_072)
    assert size(quantization="fp8", kv_cache_dtype="fp8") == (9, 65_536)


def test_the_user_can_choose_the_split_and_the_cards():
    box = cards(4, 80)
    model = Footprint("m", 16 * GB, heads=32, cache_heads=8, cards=2, allowed=(1, 3), fraction=0.5)
    placement = Packer(box).alone(model, box)
    assert ([card.index for card in placement.cards], placement.fraction) == ([1, 3], 0.5)
    assert "names card 3, but there are 2" in Packer(box[:2]).refusal(model)
