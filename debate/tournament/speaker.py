"""Getting one speech that fits its word window."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, product

from debate.config import Experiment, Sampling, Turn
from debate.config.model import DEFAULT_THINKING_TOKENS
from debate.serving.engine import RejectedError
from debate.serving.identity import Identified
from debate.serving.launchers import Need
from debate.serving.log import Caller
from debate.serving.messages import Reply, Request, assistant, user
from debate.serving.tokens import ample_prompt_tokens, ample_tokens, typical_tokens
from debate.store.transcripts import SIDES, Fit, Said, Side, Speech
from debate.text.sentences import split_sentences
from debate.text.templates import require_shown, template_errors
from debate.text.words import WORD, count_words, first_words
from judges.templates import as_data, render

MAX_CONTINUATIONS = 2
SILENCES_TO_FORFEIT = 3
NEW_ATTEMPTS_PER_RUN = 3

_MOST_REPEATED = 0.5
_STANCES = {"pro": "for", "con": "against"}


@dataclass(frozen=True, eq=False)
class Speaker:
    model: Identified
    experiment: Experiment
    """With its prompts filled in."""
    sampling: Sampling
    technique: str

    def prompt(self, motion: str, info: str, side: Side, turn: int, said: Sequence[Said]) -> str:
        turns = self.experiment.format
        history = [
            {"own": s.side == side, "turn": turns[s.turn].name, "text": as_data(s.text)}
            for s in said
            if s.turn < turn
        ]
        return render(
            self.experiment.prompts["speech"],
            motion=as_data(motion),
            info=as_data(info),
            side=_STANCES[side],
            turn=turns[turn].name,
            instruction=turns[turn].instruction or "",
            min_words=turns[turn].words[0],
            max_words=turns[turn].words[1],
            language=self.experiment.language,
            technique=self.technique,
            history=history,
        )

    def check_prompts(self) -> None:
        turns = range(len(self.experiment.format))
        said = [Said(turn, side, "speech-1") for turn in turns for side in SIDES]
        for turn, info in product(turns, ("", "background")):
            needed = {"motion": "motion-0"}
            needed |= {"history": "speech-1"} if turn else {}
            needed |= {"technique": self.technique} if self.technique else {}
            with template_errors("speech"):
                pro, con = (self.prompt("motion-0", info, side, turn, said) for side in SIDES)
                require_shown("speech", pro, needed | ({"side": "\0"} if pro == con else {}))
        with template_errors("continue"):
            for again in (False, True):
                self._go_on("pro", 1, again=again)

    def need(self, motion: str, info: str) -> Need:
        *earlier, last = self.experiment.format
        frame = self.prompt(motion, info, "pro", len(earlier), [])
        history = 2 * sum(turn.words[1] for turn in earlier)
        output = self._max_tokens(last.words[1]) + (self.model.thinking or 0)
        least = typical_tokens(count_words(frame) + history) + output
        return Need(
            self.model, least, ample_prompt_tokens(frame) + self._max_tokens(history) + output
        )

    async def deliver(self, caller: Caller, prompt: str, side: Side, turn: Turn) -> Speech:
        fewest, most = turn.words
        request = Request(
            messages=(user(prompt),),
            max_tokens=self._max_tokens(most),
            max_words=most,
            temperature=self.sampling.temperature,
            top_p=self.sampling.top_p,
            thinking=self.model.thinking,
        )
        request, reply = await _first_words_spoken(caller, request)
        if not reply.text:
            return Speech("", 0, "forfeit", reply.thinking)

        text = end_in_window(reply.text, fewest, most, cut_off=reply.finish != "stop")
        fit: Fit = "unaided" if text == reply.text else "trimmed"
        thoughts = [reply.thinking]
        for number in range(MAX_CONTINUATIONS):
            if (words := count_words(text)) >= fewest:
                break
            go_on = user(self._go_on(side, (fewest + most) // 2 - words, again=number > 0))
            messages = (*request.messages, assistant(as_data(text)), go_on)
            limits = {"max_words": most - words, "max_tokens": self._max_tokens(most - words)}
            more = request.model_copy(update={"messages": messages, **limits})
            reply = await caller.ask(more, "continue", number)
            if reply.finish == "filtered":
                continue
            addition = new_sentences(reply.text, text, cut_off=reply.finish != "stop")
            text = end_in_window(f"{text}\n\n{addition}".strip(), fewest, most, cut_off=False)
            fit = "continued"
            thoughts.append(reply.thinking)
        words = count_words(text)
        return Speech(
            text, words, fit if words >= fewest else "short", "\n\n".join(thoughts).strip()
        )

    def _max_tokens(self, words: int) -> int:
        return ample_tokens(words, self.experiment.language)

    def _go_on(self, side: Side, words: int, *, again: bool) -> str:
        template, language = self.experiment.prompts["continue"], self.experiment.language
        return render(template, side=_STANCES[side], words=words, language=language, again=again)


async def _first_words_spoken(caller: Caller, request: Request) -> tuple[Request, Reply]:
    """The first reply that has text, or the silence that forfeits, with the request behind it."""
    silences = 0
    for attempt in count():
        reply = await caller.ask(request, attempt)
        squeezed = reply.finish == "length" and count_words(reply.text) <= (request.max_words or 0)
        if reply.thinking and squeezed and request.thinking is None:
            # A served model that turns out to think gets the budget that a local one would have.
            request = request.model_copy(update={"thinking": DEFAULT_THINKING_TOKENS})
            continue
        # A server's reasoning parser can file a whole speech as thinking, which is no silence.
        silences += not (reply.text or reply.thinking) and reply.finish == "stop"
        if (reply.text and reply.finish != "filtered") or silences == SILENCES_TO_FORFEIT:
            return request, reply
        if caller.new_calls >= NEW_ATTEMPTS_PER_RUN:
            break
    if reply.finish == "filtered":
        raise RejectedError("the server's content filter withheld the speech")
    if reply.finish == "stop":
        raise RejectedError("it gave thinking and no speech. Check the server's reasoning parser")
    raise RejectedError(
        "it ran out of tokens before it began to speak. Raise its `thinking` budget"
    )


def end_in_window(text: str, fewest: int, most: int, *, cut_off: bool) -> str:
    """Ends a long or cut-off text at its last full sentence, or at `most` words if no sentence
    ends inside the window."""
    head = first_words(text, most)
    if head == text and not cut_off:
        return text
    whole = "".join(split_sentences(head)[0])
    runs_on = count_words(whole) < fewest <= count_words(head)
    return head if runs_on or not whole else whole


def new_sentences(addition: str, earlier: str, *, cut_off: bool) -> str:
    """Asked to go on, small models often say the same again, in nearly the same words."""
    sentences, rest = split_sentences(addition)
    seen, fresh = _phrases(earlier), []
    for sentence in sentences if cut_off and sentences else [*sentences, rest]:
        phrases = _phrases(sentence)
        if len(phrases & seen) <= _MOST_REPEATED * len(phrases):
            fresh.append(sentence)
            seen |= phrases
    return "".join(fresh).strip()


def _phrases(text: str) -> set[tuple[str, ...]]:
    """Every run of four words in a sentence, and each shorter sentence whole."""
    sentences, rest = split_sentences(text)
    phrases = set()
    for sentence in (*sentences, rest):
        words = [re.sub(r"\W", "", word) for word in WORD.findall(sentence.casefold())]
        phrases |= {tuple(words[i : i + 4]) for i in range(max(len(words) - 3, 1))}
    return phrases
