"""Which impacts come from sources that are independent of each other."""

from collections.abc import Iterable

from hmas.engines.events.catalogue.stamping import publisher_named
from hmas.engines.events.catalogue.view import Impact
from hmas.engines.events.sources.cleaning import site_of

_RELAYS = frozenset({"google.com", "finnhub.io", "feedburner.com", "t.co", "bit.ly"})
"""Their links lead to other people's articles."""


def by_voice(impacts: Iterable[Impact]) -> dict[str, list[Impact]]:
    """Two are of one voice if they share a publisher, a site or an origin, or each does with a third."""
    groups: list[tuple[set[str], list[Impact]]] = []
    for impact in impacts:
        names, members, site = {impact.voice, impact.publisher}, [impact], site_of(impact.url)
        names.update([publisher_named(site)] if site and site not in _RELAYS else ())
        for group in [each for each in groups if each[0] & names]:
            groups.remove(group)
            names, members = names | group[0], members + group[1]
        groups.append((names, members))
    return {min(each.voice for each in members): members for _, members in groups}
