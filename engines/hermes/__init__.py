"""The public API of Hermes: what a venue or a risk gate is written against. The rest is private."""

from typing import TYPE_CHECKING

from hmas.harness.exports import lazily

if TYPE_CHECKING:
    from hmas.engines.hermes.execution.model import Order, Venue, VenueReport
    from hmas.engines.hermes.risk.gates import Exposure

__all__ = ["Exposure", "Order", "Venue", "VenueReport"]

__getattr__ = lazily(__name__, {"execution.model": ("Order", "Venue", "VenueReport"), "risk.gates": ("Exposure",)})
