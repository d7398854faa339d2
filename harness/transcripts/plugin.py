"""The built-in transcript readers."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_transcript_readers(register: Any) -> None:
    register("claude-code", "hmas.harness.transcripts.claude_code:READER", help="Claude Code sessions and streams.")
    register("codex", "hmas.harness.transcripts.codex:READER", help="Codex rollouts and `codex exec --json` output.")
    register("atif", "hmas.harness.transcripts.atif:READER", help="Harbor ATIF trajectories.")
