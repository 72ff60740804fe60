"""Whether a thread pool starved, and on which lines."""

import numpy as np

from hotlens.binary.columns import UNKNOWN
from hotlens.model.notes import counted
from hotlens.model.pool import LONG_QUEUE_DELAY_NS
from hotlens.model.trace import Trace
from hotlens.query.filter import Scope
from hotlens.query.pool import Pool, pools_in
from hotlens.recipes.remedies import record_inlining, record_latency, record_runtime
from hotlens.reports.lenses.sources import Sources
from hotlens.reports.pool.blocking_lines import blocking_lines, is_generated
from hotlens.reports.pool.results import BlockingCall, BlockingLine, PoolVerdict, Starvation
from hotlens.wording.units import format_moment, format_ms, known

_ADVICE: dict[BlockingCall, str] = {
    "task": "Await the task instead of using .Result, .Wait() or GetResult(), and make its callers async.",
    "sleep": "Use await Task.Delay instead of Thread.Sleep.",
    "lock": "Hold the lock for less time, or wait for it with SemaphoreSlim.WaitAsync. The metric contention "
    "shows its holder.",
    "wait": "Use the asynchronous form of this wait, or give long waits a thread of their own.",
    "io": "Use the asynchronous form of this call, or give it a thread of its own.",
}
_STOPGAP = "Until then, ThreadPool.SetMinThreads lets the pool add threads without delay."


def pool_verdict(scope: Scope, sources: Sources) -> PoolVerdict:
    pools = pools_in(scope)
    if not pools:
        return {
            "starved": None,
            "starvation": None,
            "mostThreads": None,
            "longestQueueDelayMs": None,
            "summary": "The selection has no events of a .NET thread pool: none was used, or none was "
            "recorded.",
            "remedy": record_runtime(scope.trace),
        }
    pool = pools[0] if pools[0].starved_ns else next(filter(_is_in_doubt, pools), pools[0])
    threads, delay_ms = _most_threads(pool, *scope.span_ns), _longest_delay_ms(pool, *scope.span_ns)
    found = starvation(scope, sources)
    is_in_doubt = not found and _is_in_doubt(pool)
    remedy = record_latency(scope.trace) if delay_ms is None else None
    if found:
        summary = found["summary"]
    elif is_in_doubt and pool.sees_all_waits:
        start_ns, end_ns = stretches = pool.stretches(certain=False)
        summary = (
            f"The workers of {_title(pool)} were all taken, and mostly blocked, for "
            f"{format_ms((end_ns - start_ns).sum() / 1e6)}. The trace cannot tell whether other work waited "
            f"for them. {blocking_lines(pool, sources, stretches)[0]['label']}."
        )
    elif is_in_doubt:
        summary = (
            f"The trace does not show where threads waited, so it cannot tell whether {_title(pool)} starved."
        )
        remedy = record_runtime(scope.trace)
    else:
        summary = _all_is_well(pool, threads, delay_ms)
    return {
        "starved": None if is_in_doubt else bool(found),
        "starvation": found,
        "mostThreads": threads,
        "longestQueueDelayMs": delay_ms,
        "summary": summary,
        "remedy": remedy,
    }


def starvation(scope: Scope, sources: Sources) -> Starvation | None:
    pool = next((pool for pool in pools_in(scope) if pool.starved_ns), None)
    if pool is None:
        return None
    trace, (start_ns, end_ns) = scope.trace, pool.stretches()
    first, last, longest = int(start_ns[0]), int(end_ns[-1]), np.argmax(end_ns - start_ns)
    before, most = _most_threads(pool, first, first), _most_threads(pool, first, last)
    delay_ms, lines = _longest_delay_ms(pool, first, last), blocking_lines(pool, sources, (start_ns, end_ns))
    title, times = _title(pool), f", in {len(start_ns):,} stretches" * (len(start_ns) > 1)
    sentences = [
        f"{title[0].upper()}{title[1:]} starved for {format_ms(pool.starved_ns / 1e6)} between "
        f"{format_moment(first / 1e6)} and {format_moment(last / 1e6)}{times}.",
        *(f"{line['label']}." for line in lines[:1]),
    ]
    if delay_ms is not None:
        sentences.append(f"Other work waited up to {format_ms(delay_ms)} for a thread.")
    if before is not None and most is not None and most > before:
        sentences.append(f"The pool grew from {before:,} to {most:,} threads.")
    metrics, pid = {metric.id for metric in trace.metrics}, trace.processes[pool.process].pid
    return {
        "pid": pid,
        "startMs": first / 1e6,
        "endMs": last / 1e6,
        "starvedMs": pool.starved_ns / 1e6,
        "threadsBefore": before,
        "mostThreads": most,
        "longestQueueDelayMs": delay_ms,
        "lines": lines,
        "summary": " ".join(sentences),
        "advice": [*dict.fromkeys(_advice(trace, line) for line in lines), _STOPGAP],
        "filter": {
            "metric": next((each for each in ("blocked", "wall") if each in metrics), None),
            "process": pid,
            "fromMs": int(start_ns[longest]) / 1e6,
            "toMs": int(end_ns[longest]) / 1e6,
        },
    }


def _is_in_doubt(pool: Pool) -> bool:
    if pool.sees_all_waits:
        return len(pool.stretches(certain=False)[0]) > 0
    delay_ms = _longest_delay_ms(pool, *pool.scope.span_ns)
    return delay_ms is None or delay_ms >= LONG_QUEUE_DELAY_NS / 1e6


def _all_is_well(pool: Pool, threads: int | None, delay_ms: float | None) -> str:
    sentences = [f"Blocked threads did not starve {_title(pool)}."]
    if threads is not None:
        sentences.append(f"It had up to {counted(threads, 'thread')}.")
    if delay_ms is None:
        sentences.append("How long work waited in its queue was not recorded.")
    else:
        sentences.append(f"Work waited up to {format_ms(delay_ms)} in its queue.")
    return " ".join(sentences)


def _advice(trace: Trace, line: BlockingLine) -> str:
    if line["function"] is None:
        return "To see where the threads wait, record with `hotlens record --sampler runtime`."
    if is_generated(trace.functions[line["function"]["id"]]):
        return (
            f"{_ADVICE[line['call']]} The JIT inlined the method that blocks into generated code, and the "
            f"trace does not tell which it was. {record_inlining(trace)}"
        )
    return _ADVICE[line["call"]]


def _title(pool: Pool) -> str:
    process = pool.scope.trace.processes[pool.process]
    return "the thread pool" + f" of process {process.pid}" * (len(pool.log.pools.process) > 1)


def _most_threads(pool: Pool, start_ns: int, end_ns: int) -> int | None:
    most = pool.most_workers(np.array([start_ns, end_ns]))
    return known(UNKNOWN if most is None else most[0])


def _longest_delay_ms(pool: Pool, start_ns: int, end_ns: int) -> float | None:
    """Of the items that were queued at some time in the range, to the end of their wait."""
    queue = pool.log.queue
    own = queue.process == pool.process
    chosen = own & (queue.queued_ns < end_ns) & (queue.taken_ns >= start_ns)
    return int((queue.taken_ns[chosen] - queue.queued_ns[chosen]).max(initial=0)) / 1e6 if own.any() else None
