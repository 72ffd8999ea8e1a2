"""Asking any LangChain chat model for an answer under a schema."""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from pydantic import BaseModel


async def ask_structured(
    model: BaseChatModel, schema: type[BaseModel], messages: Sequence[BaseMessage], **options: Any
) -> tuple[Any, BaseMessage]:
    """The parsed answer, or None, and the raw message."""
    try:
        structured = model.with_structured_output(schema, include_raw=True)
        answer: Any = await structured.ainvoke(messages, **options)
    except Exception as error:
        # Some clients raise on prose or on a cut-off reply, in spite of include_raw.
        unreadable = isinstance(error, ValueError) or hasattr(error, "completion")
        if not (unreadable or isinstance(error, NotImplementedError)):
            raise
        return None, await model.ainvoke(messages)
    return answer["parsed"], answer["raw"]
