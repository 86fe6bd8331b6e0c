"""crew.yaml: how the work is shared out, and what a run may spend. The file is optional."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from finance_crew.runs.budget import Budget
from finance_crew.yaml_file import YamlFile


def _as_number(value: object) -> object:
    """People write `$0.50` and `200,000`. YAML reads `no` as false, which is not zero."""
    if not isinstance(value, bool | str):
        return value
    text = str(value).removeprefix("$")
    return text.replace(",", "") if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text) else text


Count = Annotated[int, Field(ge=0, lt=10**9), BeforeValidator(_as_number)]
Amount = Annotated[float, Field(ge=0, lt=10**9), BeforeValidator(_as_number)]
Orchestration = Annotated[
    Literal["routed", "delegated", "sequential"], BeforeValidator(lambda name: str(name).lower())
]


class Price(BaseModel):
    model_config = ConfigDict(extra="forbid")

    input: Amount = Field(description="Dollars for a million tokens sent.")
    output: Amount = Field(description="Dollars for a million tokens of reply.")


class CrewOptions(BaseModel):
    orchestration: Orchestration = Field("routed", description="How the work is shared out.")
    max_calls: Count | None = Field(None, description="Requests to a model, retries included.")
    max_tokens: Count | None = Field(None, description="Tokens, sent and received.")
    max_cost: Amount | None = Field(None, description="Dollars. Every model needs a known price.")
    max_seconds: Amount | None = Field(None, description="Seconds, without pauses for review.")
    prices: dict[str, Price] = Field({}, description="Your own prices, by the model's name.")

    @classmethod
    def load(cls, folder: Path) -> "CrewOptions":
        path = folder / "crew.yaml"
        return YamlFile(path).whole(cls) if path.exists() else cls.model_validate({})

    @property
    def budget(self) -> Budget:
        return Budget(self.max_calls, self.max_tokens, self.max_cost, self.max_seconds)
