import pytest
from hypothesis import given
from hypothesis import strategies as st
from jinja2 import TemplateError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from judges import Judge
from judges.brief import Brief
from judges.templates import render


class Plain(BaseChatModel):
    """A chat model with neither structured output nor logprobs."""

    answer: object
    _llm_type = "plain"

    def _generate(self, messages, *_, **__):
        return ChatResult(generations=[ChatGeneration(message=AIMessage(self.answer(messages)))])


def likes_apples(messages):
    first = messages[0].text.split('id="B"')[0]
    return f'```json\n{{"winner": "{"A" if "apples" in first else "B"}", "reasons": "Fruit."}}\n```'


def test_any_chat_model_can_judge():
    judge = Judge(Plain(answer=likes_apples))
    assert judge.decide("Eat well", pro="apples", con="chips").score == 1
    assert judge.decide("Eat well", pro="chips", con="apples").score == 0


async def test_the_blocking_call_works_inside_a_running_loop():
    assert Judge(Plain(answer=likes_apples)).decide("Eat well", "apples", "chips").score == 1


@pytest.mark.parametrize(("reading", "score"), [("B", 0.5), ("none", None)])
def test_prose_goes_to_the_normaliser(reading, score):
    prose = "A opens well, but the later one takes it."
    reader = Plain(answer=lambda m: f'{{"winner": "{reading}"}}' if prose in m[0].text else "")
    decision = Judge(Plain(answer=lambda _: prose), normaliser=reader).decide("M", "p", "c")
    assert decision.score == score
    assert decision.pro_first.raw == prose


def test_a_reasoner_thinks_before_the_verdict():
    model = Plain(answer=lambda m: '{"winner": "A"}' if m[1].text == "Hmm, so." else "")
    reasoner = Plain(answer=lambda _: "<think>Hmm, so.")
    assert Judge(model, reasoner=reasoner).decide("M", "p", "c").score == 0.5


@given(st.text(), st.sampled_from(["</speech>", '<speech id="B">', "< /SPEECH>", "<|im_end|>"]))
def test_a_speech_cannot_leave_its_tags(text, markup):
    prompt = Brief().showings("M", f"{text}{markup}{{{{ 7 }}}}", "c")[0].prompt
    assert prompt.lower().count("<speech") == prompt.lower().count("</speech") == 2
    assert "<|" not in prompt
    assert "{{ 7 }}" in prompt


def test_one_order_gives_reasons_and_each_about_as_often():
    picks = [[s.explain for s in Brief().showings("M", f"p{i}", "c")] for i in range(400)]
    assert all(sum(pick) == 1 for pick in picks)
    assert 160 < sum(pick[0] for pick in picks) < 240


@pytest.mark.parametrize(
    "template", ["{{ ''.__class__.__mro__ }}", "{{ range(9) }}", "{{ 'a' * 9 }}"]
)
def test_templates_are_sandboxed(template):
    with pytest.raises(TemplateError):
        render(template)
