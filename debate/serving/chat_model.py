"""The pool as a LangChain chat model, whose structured output works on every engine."""

from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable, RunnableConfig
from pydantic import BaseModel, ValidationError

from debate.serving.messages import Message, Part, Reply, Request

Ask = Callable[[Request], Awaitable[Reply]]

_ROLES: dict[str, Any] = {"human": "user", "ai": "assistant", "system": "system"}


class PoolChatModel(BaseChatModel):
    """Asks at temperature 0. It lives on the pool's event loop, so it is async only."""

    ask: Ask
    max_tokens: int
    thinking: int | None = None
    logprobs: int = 0

    @property
    def _llm_type(self) -> str:
        return "debate-league"

    def with_structured_output(
        self, schema: dict[str, Any] | type, *, include_raw: bool = False, **kwargs: Any
    ) -> Runnable[LanguageModelInput, Any]:
        if not (isinstance(schema, type) and issubclass(schema, BaseModel)):
            raise TypeError("the schema must be a pydantic model")
        return _Structured(self, schema, include_raw)

    async def ainvoke(
        self,
        input: LanguageModelInput,
        config: RunnableConfig | None = None,
        *,
        stop: list[str] | None = None,
        **kwargs: Any,
    ) -> AIMessage:
        # Passing over LangChain's callbacks saves most of a call's CPU time, and keeps speeches
        # from a tracing service that the environment happens to turn on.
        messages = self._convert_input(input).to_messages()
        return await self._answer(messages, stop or (), kwargs.get("json_schema"))

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        message = await self._answer(messages, stop or (), kwargs.get("json_schema"))
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
        raise TypeError("this model is async only: use ainvoke")

    async def _answer(
        self, messages: list[BaseMessage], stop: Sequence[str], schema: dict[str, Any] | None
    ) -> AIMessage:
        request = Request(
            messages=tuple(
                Message(role=_ROLES[message.type], parts=(Part(text=str(message.text)),))
                for message in messages
            ),
            max_tokens=self.max_tokens,
            json_schema=schema,
            stop=tuple(stop),
            thinking=self.thinking,
            logprobs=self.logprobs,
        )
        reply = await self.ask(request)
        tokens = [
            {
                "token": token.text,
                "logprob": token.logprob,
                "top_logprobs": [{"token": text, "logprob": value} for text, value in token.top],
            }
            for token in reply.logprobs
        ]
        # A server whose reasoning parser expects a closing tag files a bare answer as thinking.
        misfiled = schema is not None and not reply.text and reply.thinking.startswith("{")
        return AIMessage(
            reply.thinking if misfiled else reply.text,
            additional_kwargs={"reasoning_content": reply.thinking},
            response_metadata={"finish_reason": reply.finish, "logprobs": {"content": tokens}},
        )


class _Structured(Runnable[LanguageModelInput, Any]):
    def __init__(self, model: PoolChatModel, schema: type[BaseModel], include_raw: bool) -> None:
        self._model = model
        self._schema = schema
        self._include_raw = include_raw

    def invoke(self, *args: Any, **kwargs: Any) -> Any:
        return self._model._generate()

    async def ainvoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Any:
        raw = await self._model.ainvoke(input, json_schema=_json_schema(self._schema), **kwargs)
        try:
            parsed, problem = self._schema.model_validate_json(str(raw.text)), None
        except ValidationError as error:
            if not self._include_raw:
                raise
            parsed, problem = None, error
        return (
            {"raw": raw, "parsed": parsed, "parsing_error": problem}
            if self._include_raw
            else parsed
        )


@cache
def _json_schema(schema: type[BaseModel]) -> dict[str, Any]:
    # The schema is part of each stored call's key, which rewording a docstring must not change.
    return {key: value for key, value in schema.model_json_schema().items() if key != "description"}
