"""What a model call costs: by the user's own prices, else by those that genai-prices ships."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Tokens:
    input: int
    output: int
    #: Parts of the input that the provider read from its cache, or wrote to it.
    cache_read: int = 0
    cache_write: int = 0


@dataclass(frozen=True, slots=True)
class Tariff:
    """`name` is as the user wrote it, and `provider` and `model` are as CrewAI took it."""

    name: str
    provider: str
    model: str
    #: Dollars for a million tokens of input and of output, by name.
    own: Mapping[str, tuple[float, float]]

    def cost(self, tokens: Tokens) -> float | None:
        """None if the price is unknown. Nothing is downloaded."""
        if price := self.own.get(self.name):
            return (tokens.input * price[0] + tokens.output * price[1]) / 1e6
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
        )
        try:
            return float(calc_price(usage, self.model, provider_id=self.provider).total_price)
        except (LookupError, ValueError):
            return None
