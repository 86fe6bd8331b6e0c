"""What a model costs: by the user's own prices, else by those that genai-prices ships."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from finance_crew.models.exchange import Tokens

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


@dataclass(frozen=True, slots=True)
class ModelPricing:
    """One model's prices. The list is part of the package, so nothing is downloaded."""

    provider: str
    model: str
    #: The user's price, in dollars for a million tokens of input and of output.
    own: tuple[float, float] | None = None

    def cost(self, tokens: Tokens) -> float | None:
        """None if the price is unknown."""
        if self.own:
            return (tokens.input * self.own[0] + tokens.output * self.own[1]) / 1e6
        listed = self._listed(tokens) or self._listed(Tokens(tokens.input, tokens.output))
        return float(listed.total_price) if listed else None

    @property
    def listed_window(self) -> int | None:
        """The context window that the price list gives."""
        listed = self._listed(Tokens(0, 0))
        return listed.model.context_window if listed else None

    def _listed(self, tokens: Tokens) -> "PriceCalculation | None":
        """None for an unknown model, and for counts that do not add up."""
        from genai_prices import Usage, calc_price

        try:
            usage = Usage(
                input_tokens=tokens.input,
                output_tokens=tokens.output,
                cache_read_tokens=tokens.cache_read,
                cache_write_tokens=tokens.cache_write,
            )
            return calc_price(usage, self.model, provider_id=self.provider)
        except (LookupError, ValueError):
            return None
