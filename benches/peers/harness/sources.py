"""Saves a peer's generated source for one function and route, with its count of operations."""

import json
import re
from dataclasses import dataclass

from .workspace import OUT

KERNEL = "__attribute__((nonnull, flatten)) void kernel(const double* __restrict x, double* __restrict y)"
# With more operations a kernel takes minutes to compile.
HUGE = 30_000
COMMENTS_AND_NUMBERS = r"//.*|(?<![\w.])\d+\.?\d*(e[-+]?\d+)?"
OPERATIONS = {
    "mul": r"\*|\bcasadi_sq\(",
    "add": r"[\w)\]] ?[-+]",
    "div": "/",
    "trig": r"\b(sin|cos)\(",
    "pow": r"\bpow\(",
}


def count(body: str) -> dict[str, int]:
    bare = re.sub(COMMENTS_AND_NUMBERS, "0", body)
    return {name: len(re.findall(pattern, bare)) for name, pattern in OPERATIONS.items()}


@dataclass
class Sources:
    model: str
    peer: str

    def save(self, function: str, route: str, body: str, **by_extension: str) -> None:
        stem = f"{self.model}.{function}.{self.peer}.{route}"
        for extension, text in by_extension.items():
            (OUT / f"{stem}.{extension}").write_text(text)
        files = [f"{stem}.{extension}" for extension in by_extension]
        meta = {"function": function, "peer": self.peer, "ops": count(body), "sources": files}
        (OUT / f"{stem}.meta").write_text(json.dumps(meta))
