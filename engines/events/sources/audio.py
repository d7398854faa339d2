"""A recording: one item, with the words that a local Whisper hears."""

import hashlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hmas.engines.events.sources.cleaning import day_in, first_sentence
from hmas.engines.events.sources.model import EventSource, Item, Origin
from hmas.harness.errors import InputError
from hmas.harness.extras import require_extra

_SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aiff", ".m4a", ".aac", ".mp4", ".webm")
_RATE = 16_000
_LONGEST_HOURS = 4
_PIECE, _EARLIEST_CUT = 30, 20
"""Seconds. Whisper hears no more than the first at a time."""
_SILENCE = 1e-3


def _recognises(origin: Origin) -> bool:
    return origin.head.startswith((b"RIFF", b"fLaC", b"OggS", b"ID3\x03", b"ID3\x04")) or (
        Path(origin.name).suffix.lower() in _SUFFIXES
    )


def _read(origin: Origin) -> Iterator[Item]:
    with origin.file.open("rb") as file:
        identity = f"audio {hashlib.file_digest(file, 'sha256').hexdigest()}"
    if origin.has(identity):
        origin.notes.append(f"{origin.name} has been transcribed before.")
        return
    if not origin.options.model:
        raise InputError(f"{origin.name}: a recording needs Whisper. Leave out --no-model.")
    # In silence Whisper hears words that nobody said.
    heard = [_heard(origin, each) for each in _pieces(origin) if each.std() > _SILENCE]
    if not (words := " ".join(heard).strip()):
        origin.notes.append(f"{origin.name}: no speech was heard in it.")
        return
    title, text = first_sentence(words)
    yield Item(
        title=title,
        text=text,
        happened=day_in(Path(origin.name).name),
        publisher=origin.options.publisher or "audio",
        identity=identity,
    )


def _heard(origin: Origin, piece: np.ndarray) -> str:
    """The libraries take seconds to load, which a recording that cannot be read need not wait for."""
    speech = require_extra("hmas.harness.agents.kinds.hf.speech", extra="models", needed_by="Transcribing")
    return str(speech.transcribe(origin.settings.whisper, origin.root, piece))


def _pieces(origin: Origin) -> Iterator[np.ndarray]:
    """Mono, at Whisper's rate, and cut where it is quietest."""

    soundfile: Any = require_extra("soundfile", extra="models", needed_by="Transcribing")
    try:
        with soundfile.SoundFile(origin.file) as recording:
            rate, left = recording.samplerate, np.zeros(0, np.float32)
            if recording.frames > _LONGEST_HOURS * 3600 * rate:
                raise InputError(f"{origin.name}: it is over the limit of {_LONGEST_HOURS} hours. Cut it in parts.")
            from scipy.signal import resample_poly

            common = math.gcd(rate, _RATE)
            while len(sound := np.append(left, recording.read(_PIECE * rate - len(left), "float32", True).mean(1))):
                end = _pause_in(sound, rate) if len(sound) == _PIECE * rate else len(sound)
                left = sound[end:]
                yield resample_poly(sound[:end], _RATE // common, rate // common)
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"{origin.name}: the recording cannot be read ({error.error_string}) Save it as WAV, FLAC, Ogg or MP3."
        ) from None


def _pause_in(sound: np.ndarray, rate: int) -> int:
    start, step = _EARLIEST_CUT * rate, max(rate // 5, 1)
    return min(range(start, len(sound) - step, step), key=lambda at: np.abs(sound[at : at + step]).mean()) + step // 2


source = EventSource(recognises=_recognises, read=_read)
