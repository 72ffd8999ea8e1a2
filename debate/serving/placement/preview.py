"""The placements that a run would go through, found by playing the board forward."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from debate.serving.placement.board import Board, Claim


@dataclass(frozen=True)
class Preview:
    cards: list[str]
    steps: list[list[str]]
    """What each card holds at each step."""


def preview(board: Board, work: Sequence[tuple[str, float, bool]]) -> Preview:
    """`work` holds a server, its backlog and whether it follows, in the order of asking."""
    left = [backlog for _, backlog, _ in work]

    def claim_for(index: int) -> Claim:
        return Claim([work[index][0]], lambda: left[index], follows=work[index][2])

    claims = {claim_for(index): index for index in range(len(work))}
    board = replace(board, claims=list(claims), awake={}, asleep={})
    steps: list[list[str]] = []
    while board.claims:
        board.arrange()
        running = [claim for claim in board.claims if claim.placed]
        step = _draw(board, [claim.servers[0] for claim in running])
        if not steps or any(now and now != was for now, was in zip(step, steps[-1], strict=True)):
            steps.append(step)

        speeds = {claim: _speed(board, claim.servers[0]) for claim in running}
        ending = [claim for claim in running if not claim.follows] or running
        first = min(ending, key=lambda claim: claim.backlog() / speeds[claim])
        elapsed = first.backlog() / speeds[first]
        for claim in running:
            left[claims[claim]] = max(0, claim.backlog() - elapsed * speeds[claim])
        board.claims.remove(first)
    return Preview([f"{card.label} ({card.total / 2**30:.0f} GiB)" for card in board.cards], steps)


def _speed(board: Board, server: str) -> float:
    model = board.footprints[server]
    share = sum(len(p.cards) * p.fraction for p in board.awake[server])
    return share / (model.weights * model.effort)


def _draw(board: Board, servers: list[str]) -> list[str]:
    cells: dict[object, list[str]] = {card: [] for card in board.cards}
    for server in dict.fromkeys(servers):
        for placement in board.awake[server]:
            for part, card in enumerate(placement.cards, start=1):
                split = f" {part}/{len(placement.cards)}" if len(placement.cards) > 1 else ""
                cells[card].append(board.footprints[server].name + split)
    return [" + ".join(names) for names in cells.values()]
