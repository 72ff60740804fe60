"""Each native module's symbol status, and why a look-up failed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.model.code import Module
from hotlens.model.native import image_of_frames, samples_of_frames
from hotlens.model.notes import Note, counted
from hotlens.model.trace import Trace
from hotlens.reports.symbols.results import ModuleStatus, ModuleSymbols, SymbolSource, SymbolStatus
from hotlens.store.overlay import Reading
from hotlens.symbols.native.pdb_identity import store_key
from hotlens.symbols.native.search import can_be_matched, file_name, pdb_name, symbol_path_parts

_MOST_REASONS, _MOST_NOTES, _MOST_MODULES = 5, 10, 1000
_SOURCE_OF_OUTCOME: dict[str, SymbolSource] = {"pdb": "pdb", "exports": "exports", "elf": "elf"}
_STATUS_OF_OUTCOME: dict[str, ModuleStatus] = {
    "mismatch": "mismatch",
    "damaged": "unreadable",
    "inaccessible": "unreadable",
}
_VERBS = {"mismatch": "is from another build", "no-names": "is of no use"}
_TITLES = {
    "resolved": "named",
    "exports": "exports only",
    "pending": "looking…",
    "mismatch": "from another build",
    "unreadable": "unreadable",
    "not-found": "not found",
    "no-identity": "cannot be matched",
}
_PLACES = "beside the trace, in the workspace or under symbolPaths (--symbols)"
_MERGE = "Merge the trace on the machine that recorded it: PerfView merge FILE.etl."


@dataclass(frozen=True, eq=False)
class FoundSymbols:
    """How far the search for one trace's native symbols has come. Keys are rows of its modules."""

    base: Trace  # as recorded
    trace: Trace  # with the names found
    pending: bool = False
    used: Mapping[int, Reading] = field(default_factory=dict)
    rejected: Mapping[int, Sequence[Reading]] = field(default_factory=dict)
    refusals: Mapping[int, Sequence[str]] = field(default_factory=dict)  # of symbol servers
    asks_servers: bool = False
    failure: str = ""  # of the search as a whole


def symbol_status(found: FoundSymbols, limit: int) -> SymbolStatus:
    modules = found.base.modules
    samples, unnamed = _unnamed_samples(found.base), _unnamed_samples(found.trace)
    images = sorted(
        (row for row, module in enumerate(modules) if module.is_image), key=lambda row: -samples[row]
    )
    named = sum(_status(found, row) == "resolved" for row in images)
    label = f"Symbols for {named:,} of {counted(len(images), 'native module')}."
    if samples.any():
        label += (
            f" They name {samples.sum() - unnamed.sum():,} of the {samples.sum():,} samples that end there."
        )
    if found.pending:
        label += " Still looking."
    return {
        "pending": found.pending,
        "moduleCount": len(images),
        "label": label if images else "The trace has no native modules.",
        "modules": [
            _module_row(found, row, int(samples[row]), int(samples[row] - unnamed[row]))
            for row in images[: min(limit, _MOST_MODULES)]
        ],
    }


def symbol_notes(found: FoundSymbols) -> list[Note]:
    """One for each module with a file that was found and not used, and that lacks a better one."""
    remedy = f"Put the PDB of the traced build {_PLACES}. hotlens symbols tells more."
    notes = [Note("pdb-unreadable", _failure(found), remedy)] if found.failure else []
    for row, readings in found.rejected.items():
        pdbs = [each for each in readings if each.file.suffix.lower() == ".pdb"]
        worst = next((each for each in pdbs if each.verdict.outcome in _STATUS_OF_OUTCOME), None)
        if worst and _status(found, row) != "resolved":
            notes.append(Note(f"pdb-{_STATUS_OF_OUTCOME[worst.verdict.outcome]}", _reason(worst), remedy))
    return notes[:_MOST_NOTES]


def _unnamed_samples(trace: Trace) -> Longs:
    counts = np.bincount(image_of_frames(trace) + 1, samples_of_frames(trace), len(trace.modules) + 1)
    return counts[1:].astype(np.int64)


def _status(found: FoundSymbols, row: int) -> ModuleStatus:
    used = found.used.get(row)
    if used:
        return "exports" if used.verdict.outcome == "exports" else "resolved"
    if not can_be_matched(found.base.modules[row]):
        return "no-identity"
    if found.pending:
        return "pending"
    statuses = (_STATUS_OF_OUTCOME.get(each.verdict.outcome) for each in found.rejected.get(row, ()))
    return next(filter(None, statuses), "unreadable" if found.failure else "not-found")


def _module_row(found: FoundSymbols, row: int, samples: int, named: int) -> ModuleSymbols:
    module, used, status = found.base.modules[row], found.used.get(row), _status(found, row)
    reasons = [] if status in ("resolved", "pending") else _reasons(found, row)
    remedy = None if status in ("resolved", "pending") else _remedy(found, module)
    source = []
    if used:
        source = [f"{'Only the exports of' if status == 'exports' else 'Named from'} {used.file}."]
        if used.verdict.detail:
            source.append(f"That was earlier: {used.verdict.detail}.")
        if used.verdict.outcome == "elf":
            source.append("The trace has no build id, so it was matched by the size of its code.")
    return {
        "name": module.name,
        "path": module.path,
        "pdb": {"name": pdb_name(module), "key": store_key(module.pdb)} if module.pdb else None,
        "status": status,
        "source": _SOURCE_OF_OUTCOME[used.verdict.outcome] if used else None,
        "file": str(used.file) if used else None,
        "samples": samples,
        "namedSamples": named,
        "reasons": reasons,
        "remedy": remedy,
        "title": _TITLES[status],
        "label": " ".join([*source, *reasons]) or "Still looking for its symbols.",
    }


def _reasons(found: FoundSymbols, row: int) -> list[str]:
    module = found.base.modules[row]
    if not can_be_matched(module):
        return ["The trace does not say which build this is, and a name alone is no match."]
    if found.failure:
        return [_failure(found)]
    rejected = found.rejected.get(row, ())
    reasons = [_reason(each) for each in rejected[:_MOST_REASONS]]
    if not any(not module.pdb or each.file.suffix.lower() == ".pdb" for each in rejected):
        wanted = pdb_name(module) or file_name(module.path) or "Its symbol file"
        reasons.insert(0, f"{wanted} was not found on this machine.")
    return [*reasons, *found.refusals.get(row, ())[:_MOST_REASONS]]


def _reason(reading: Reading) -> str:
    return (
        f"{reading.file} {_VERBS.get(reading.verdict.outcome, 'cannot be read')}: {reading.verdict.detail}."
    )


def _failure(found: FoundSymbols) -> str:
    return f"Native symbols could not be read: {found.failure}."


def _remedy(found: FoundSymbols, module: Module) -> str | None:
    if not can_be_matched(module):
        return _MERGE if found.trace.format == "etl" else None
    remedy = f"Put the traced build's {'PDB' if module.pdb else 'binary'} {_PLACES}"
    if not module.pdb or found.asks_servers:
        return f"{remedy}."
    ignored = " Servers and shares in _NT_SYMBOL_PATH are not used." if symbol_path_parts()[1] else ""
    return f"{remedy}, or name a server in symbolServers (--symbol-server).{ignored}"
