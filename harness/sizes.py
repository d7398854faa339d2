"""Amounts of bytes, as people write them and read them."""

from hmas.harness.patterns import lazy

_PREFIXES = ("", "K", "M", "G", "T")
_SIZE = lazy(r"(?i)(\d{1,12}(?:\.\d+)?) ?(?:B|([KMGT])(?:i?B)?)")


def parse_size(written: object) -> int:
    """`500KB`, `1.5 GiB`, `10G`, all in powers of 1024. Raises ValueError, also for a bare number other than 0."""
    if written == "0":
        return 0
    if not isinstance(written, str) or not (match := _SIZE.fullmatch(written.strip())):
        raise ValueError(f'{written!r} is not a size, such as "100B", "500KB", "200MB" or "1.5GB"')
    return int(float(match[1]) * 1024 ** _PREFIXES.index((match[2] or "").upper()))


def size_text(size: float) -> str:
    power = next((power for power in reversed(range(len(_PREFIXES))) if size >= 1024**power), 0)
    return f"{size / 1024**power:.4g} {_PREFIXES[power]}B"
