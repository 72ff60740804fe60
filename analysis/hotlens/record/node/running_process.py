"""Profiles the threads of a running Node process, and writes them as the Performance panel of DevTools would.

That format holds the profiles of several threads on one clock, and their scripts with any inline source maps.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hotlens.record.node.inspector import GaveUpError, Inspector, after

_INTERVAL_US = 1000
_STUCK_SECONDS = 0.5
_NEXT_TURN = "new Promise((resolve) => setImmediate(resolve))"
_ANSWER_SECONDS = 60  # a thread in a synchronous call answers when that returns


@dataclass
class _Thread:
    number: int
    name: str
    started: int  # the number of the reply that says so
    profile: dict[str, Any] | None = None
    scripts: list[dict[str, Any]] = field(default_factory=list)
    has_ended: bool = False


class ProcessProfile:
    """`start`, call `goes_on` for as long as it shall, then `stop` and `write`."""

    def __init__(self, inspector: Inspector, pid: int) -> None:
        self._inspector, self._pid = inspector, pid
        self._threads: dict[str | None, _Thread] = {}  # by a worker's session
        self._ending: list[str | None] = []
        self._turns: dict[str | None, tuple[int, Callable[[], bool]]] = {}  # a reply, and whether it is late
        self._is_over = False
        inspector.on_event = self._on_event

    def start(self, gives_up: Callable[[], bool]) -> None:
        with suppress(ConnectionError, GaveUpError):
            self._start(None, 0, "main thread")
            self._inspector.send(None, "NodeWorker.enable", waitForDebuggerOnStart=False)
            self._inspector.reply(self._threads[None].started, gives_up)

    def goes_on(self) -> bool:
        """Waits a moment. False once the process ends."""
        try:
            self._inspector.receive()
            self._restart_stuck_threads()
            while self._ending and None not in self._ending:
                worker = self._ending.pop()
                self._collect([worker], lambda: False)
                self._inspector.send(None, "NodeWorker.detach", sessionId=worker)
        except ConnectionError:
            return False
        return None not in self._ending

    def stop(self, gives_up: Callable[[], bool]) -> None:
        self._is_over = True
        with suppress(ConnectionError):
            self._collect(
                [worker for worker, each in self._threads.items() if each.profile is None], gives_up
            )

    @property
    def missed_threads(self) -> list[str]:
        return [each.name for each in self._threads.values() if each.profile is None]

    def write(self, path: Path) -> bool:
        """Returns whether there was anything to write."""
        if events := [*self._events()]:
            path.write_text(json.dumps({"traceEvents": events}), encoding="ascii")
        return bool(events)

    def _start(self, worker: str | None, number: int, name: str) -> None:
        send = self._inspector.send
        # A thread that ends then waits for us to take its profile.
        send(worker, "NodeRuntime.notifyWhenWaitingForDisconnect", enabled=True)
        send(worker, "Profiler.enable")
        send(worker, "Profiler.setSamplingInterval", interval=_INTERVAL_US)
        self._threads[worker] = _Thread(number, name, send(worker, "Profiler.start"))
        turn = send(worker, "Runtime.evaluate", expression=_NEXT_TURN, awaitPromise=True, silent=True)
        self._turns[worker] = turn, after(_STUCK_SECONDS)

    def _restart_stuck_threads(self) -> None:
        """V8's profiler does not know the code of a loop that was optimized while it ran, before the profiler
        started, and gives its cost to the caller. Turning coverage on has all code optimized anew."""
        for worker, (turn, is_late) in list(self._turns.items()):
            if is_late():
                del self._turns[worker]
                if (
                    not self._inspector.has_replied(turn)
                    and worker not in self._ending
                    and not self._threads[worker].profile
                ):
                    for method in ("stop", "startPreciseCoverage", "stopPreciseCoverage", "start"):
                        self._inspector.send(worker, f"Profiler.{method}")

    def _on_event(self, worker: str | None, method: str, params: dict[str, Any]) -> None:
        if method == "NodeWorker.attachedToWorker" and not self._is_over:
            number = int(params["workerInfo"]["workerId"])
            self._start(params["sessionId"], number, f"worker {number}")
        elif method == "NodeWorker.detachedFromWorker" and params["sessionId"] in self._threads:
            self._threads[params["sessionId"]].has_ended = True
        elif method == "NodeRuntime.waitingForDisconnect":
            self._ending.append(worker)
        elif method == "Debugger.paused":
            self._inspector.send(worker, "Debugger.resume")

    def _collect(self, workers: list[str | None], gives_up: Callable[[], bool]) -> None:
        is_late = after(_ANSWER_SECONDS)
        for worker, number in [(each, self._inspector.send(each, "Profiler.stop")) for each in workers]:
            thread = self._threads[worker]

            def is_in_vain(thread: _Thread = thread) -> bool:
                return thread.has_ended or is_late() or gives_up()

            with suppress(GaveUpError):
                thread.profile = self._inspector.reply(number, is_in_vain).get("profile")
                self._add_scripts(worker, thread, is_in_vain)

    def _add_scripts(self, worker: str | None, thread: _Thread, gives_up: Callable[[], bool]) -> None:
        """Only the debugger tells their text, so that is on for this moment."""
        frames = [node["callFrame"] for node in (thread.profile or {}).get("nodes", ())]
        urls = {
            each["scriptId"]: each["url"]
            for each in frames
            if each["url"] and not each["url"].startswith("node:")
        }
        send = self._inspector.send
        send(worker, "Debugger.enable")
        send(worker, "Debugger.setSkipAllPauses", skip=True)
        asked = {script: send(worker, "Debugger.getScriptSource", scriptId=script) for script in urls}
        send(worker, "Debugger.disable")
        for script, number in asked.items():
            if text := self._inspector.reply(number, gives_up).get("scriptSource"):
                text = text.encode("utf-8", "replace").decode()
                thread.scripts.append({"scriptId": script, "url": urls[script], "sourceText": text})

    def _events(self) -> Iterator[dict[str, Any]]:
        for thread in self._threads.values():
            if not thread.profile or not thread.profile.get("samples"):
                continue
            place = {"pid": self._pid, "tid": thread.number}
            instant = {"ph": "I", "cat": "node", "ts": thread.profile["startTime"], **place}
            yield {"name": "process_name", "ph": "M", "args": {"name": "node"}, **place}
            yield {"name": "thread_name", "ph": "M", "args": {"name": thread.name}, **place}
            yield {"name": "CpuProfile", "args": {"data": {"cpuProfile": thread.profile}}, **instant}
            for script in thread.scripts:
                data = {"isolate": thread.number, "hasSourceUrl": True, **script}
                yield {"name": "ScriptCatchup", "args": {"data": data}, **instant}
