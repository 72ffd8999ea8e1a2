import asyncio

from debate.config import parse_model
from debate.serving.identity import Identified
from debate.serving.log import Log
from debate.serving.messages import Reply, Request, user
from debate.store.calls import Calls
from debate.store.database import rehearsing

REQUEST = Request(messages=(user("Hello"),), max_tokens=10)


def served(port):
    return Identified(parse_model("m", f"http://127.0.0.1:{port}"), None, {})


async def test_equal_calls_share_a_reply_and_other_draws_do_not():
    made = []

    async def generate(_, request):
        made.append(request.seed)
        await asyncio.sleep(0.01)
        return Reply(text=str(request.seed))

    with rehearsing(None) as db:
        log = Log(Calls(db), generate)
        calls = [(served(1), 0), (served(2), 0), (served(1), 1)]
        replies = await asyncio.gather(*(log.reply(m, REQUEST, (draw,)) for m, draw in calls))
    assert len(made) == len(set(made)) == 2
    assert [is_new for _, is_new in replies] == [True, False, True]
    assert replies[0][0] == replies[1][0] != replies[2][0]
