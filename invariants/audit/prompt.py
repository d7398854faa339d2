"""What the auditor is asked, and how its reply is read."""

from collections.abc import Mapping, Sequence

from hmas.harness.agents.model import Reply, Request, split_reasoning
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.panel.prompts import fenced
from hmas.harness.panel.verdicts import json_objects

_LONGEST_REPLY = 100_000

# It holds no valid reply, so that a model that repeats it has not answered.
_TASK = """Audit these files. Report faults that are numbers or absences: what is there too often, and what should be \
there and is not, such as a test, a time-out, an alarm or a caller. No summaries, praise or opinions.

Code will recompute each observation on the whole repository, and drop it unless it holds. Each has these keys:
- "title": the fault in one line, and no more than the evidence shows. Do not count: write {n}, and code fills it in.
- "file": the path of an artifact above.
- "quote": one line copied exactly from that file, which shows what is counted, or why the absence matters.
- "evidence": an object with a "kind", and the keys of that kind:
  count (text, glob): how often the text occurs. The quote is one occurrence.
  files (glob): how many files match.
  lines (glob): how many lines those files have.
  no_text (text, glob): the text occurs in none of the files that match, in any case of letters.
  no_file (glob): no file matches.
  unused (text): the name is defined in the quote, and occurs nowhere else.
A text is literal, and not a regular expression. A glob is one pattern as in .gitignore, with only *, ** and ?.

Reply with one JSON object and nothing else. Its one key, "observations", has a list of at most 8, gravest first, \
which is empty if you see no such fault."""


def request_for(files: str, exhibits: Sequence[Exhibit], *, alias: str) -> Request:
    return Request.of(fenced("list of the repository's files", files, exhibits, alias=alias) + f"\n\n{_TASK}")


def read_reply(reply: Reply) -> list[Mapping[str, object]]:
    """Raises ValueError. What is no answer must never read as one that found nothing."""
    if reply.finish == "length":
        raise ValueError("its reply was cut off at its max_tokens")
    if reply.finish != "stop" or len(reply.text) > _LONGEST_REPLY:
        raise ValueError("it did not answer")
    lists = [
        found["observations"] for *_, found in json_objects(split_reasoning(reply.text)[0]) if "observations" in found
    ]
    if len(lists) != 1 or not isinstance(items := lists[0], list):
        raise ValueError("its reply is not one JSON object with a list of observations")
    observations = [each if isinstance(each, dict) else {"title": each} for each in items]
    if items and not any(isinstance(each, dict) and isinstance(each.get("title"), str) for each in items):
        raise ValueError("none of its observations is an object with a title")
    return list(observations)
