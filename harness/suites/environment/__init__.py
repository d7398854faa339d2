"""Let a snapshot use the dependencies and toolchains of the checkout, without writing to them."""
