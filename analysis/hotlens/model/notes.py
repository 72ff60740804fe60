"""What a trace lacks or had wrong with it. Each format words its own, with a remedy."""

from dataclasses import dataclass
from typing import Literal, get_args

Severity = Literal["error", "warning", "info"]
SEVERITIES = get_args(Severity)

SEVERITY_OF_CODE: dict[str, Severity] = {
    "truncated": "warning",
    "damaged": "warning",
    "lost-events": "warning",
    "no-samples": "warning",
    "no-rundown": "warning",
    "broken-stacks": "warning",
    "no-stacks": "info",
    "unmerged": "warning",
    "truncated-addresses": "info",
    "unknown-records": "info",
    "skipped-cost": "warning",
    "interpreted": "info",
    "sample-gaps": "info",
    "summed-samples": "info",
    "sampled-gc": "info",
    "joined-logs": "info",
    "no-times": "info",
    "no-counts": "info",
    "bad-source-map": "warning",
    "stack-cap": "warning",
    "unresolved-frames": "info",
    "estimated-cpu": "info",
    "no-inline-data": "info",
    "unsampled-kernel-time": "info",
    "sampled-waits": "info",
    "frame-pointers-only": "warning",
    "failed-command": "warning",
    "missing-traces": "warning",
    "unaligned": "info",
    "estimated-alloc": "info",
    "unfinished-alloc": "info",
    "no-event-stacks": "info",
    "unfinished-waits": "info",
    "partial-tasks": "info",
    "open-awaits": "info",
    "unpaired-requests": "info",
    "unfollowed-requests": "info",
    "unnamed-files": "warning",
    "no-io-stacks": "info",
    "wrapped-buffer": "warning",
    "no-gc-events": "info",
    "incomplete-gcs": "info",
    "costly-events": "warning",
    "no-context-switches": "info",
    "partial-scheduling": "info",
    "missing-switches": "warning",
    "pdb-mismatch": "info",
    "pdb-unreadable": "info",
}
"""Every code that a note may have; docs/protocol.md explains them."""

RUNTIME_SAMPLER_ERROR = (
    "The runtime's sampler stops threads only at safe points, so short methods lose their samples to the "
    "next loop: against a stopwatch, it put 6% to 79% of the CPU time on the wrong method."
)
"""The figures are those of docs/performance.md."""


@dataclass(frozen=True, slots=True)
class Note:
    code: str
    message: str
    remedy: str
    count: int | None = None  # of whatever the message counts

    @property
    def severity(self) -> Severity:
        return SEVERITY_OF_CODE[self.code]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
