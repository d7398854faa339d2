"""From an approved proposal to fills: signal, bridge, executor, venue. It does nothing until it is switched on."""
