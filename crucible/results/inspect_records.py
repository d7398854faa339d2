"""The parts of an Inspect log that bear on a comparison."""

from typing import Any

from pydantic import BaseModel


class Part(BaseModel):
    text: str = ""


class Message(BaseModel):
    content: str | list[Part] = ""

    @property
    def text(self) -> str:
        """Without reasoning, images and the like."""
        parts = [self.content] if isinstance(self.content, str) else [part.text for part in self.content]
        return "\n".join(filter(None, parts))


class Choice(BaseModel):
    message: Message
    stop_reason: str | None = None


class Output(BaseModel):
    choices: list[Choice] = []


class Score(BaseModel):
    value: Any = None
    explanation: str | None = None
    reason: str | None = None


class Limit(BaseModel):
    type: str
    reason: str | None = None


class Error(BaseModel):
    message: str = ""


class Usage(BaseModel):
    total_cost: float | None = None


class Sample(BaseModel):
    id: int | str
    input: str | list[Message]
    choices: list[str] | None = None
    target: str | list[str] = ""
    output: Output = Output()
    scores: dict[str, Score] | None = None
    metadata: dict[str, Any] | None = None
    model_usage: dict[str, Usage] = {}
    total_time: float | None = None
    working_time: float | None = None
    error: Error | None = None
    limit: Limit | None = None
    invalidation: Any = None


class Scorer(BaseModel):
    metrics: Any = None


class Config(BaseModel):
    epochs_reducer: list[str] | None = None


class Evaluation(BaseModel):
    task: str
    model: str
    task_id: str = ""
    run_id: str = ""
    created: str = ""
    config: Config = Config()
    scorers: list[Scorer] | None = None
    metrics: Any = None


class Header(BaseModel):
    eval: Evaluation
    status: str = "started"
