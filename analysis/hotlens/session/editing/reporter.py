"""Keeps an editor's findings for the selections that were looked at last."""

import contextlib
from dataclasses import dataclass

from hotlens.errors import UsageError
from hotlens.query.filter import Filter
from hotlens.reports.compare.basis import Basis
from hotlens.reports.findings.results import Report
from hotlens.session.editing.kept_report import KeptReport
from hotlens.session.session import Session

_KEPT_REPORTS = 8


@dataclass(frozen=True)
class Against:
    session: Session
    filter: Filter
    basis: Basis


class Reporter:
    """For one session, while no file changes but by the editor's own edits."""

    def __init__(self) -> None:
        self._kept: dict[tuple[Filter, Against | None], KeptReport] = {}

    def report(self, session: Session, chosen: Filter, against: Against | None) -> Report:
        kept = self._kept.pop((chosen, against), None)
        kept = kept or KeptReport(_new_report(session, chosen, against), session.sources)
        # One against an earlier baseline would keep that trace in memory.
        baseline = against and against.session
        older = [each for each in self._kept.items() if (each[0][1] and each[0][1].session) is baseline]
        self._kept = dict([*older, ((chosen, against), kept)][-_KEPT_REPORTS:])
        return kept.now()

    def forget_baseline(self) -> None:
        self._kept = {key: kept for key, kept in self._kept.items() if key[1] is None}


def _new_report(session: Session, chosen: Filter, against: Against | None) -> Report:
    """Without the baseline while that does not fit the selection."""
    if against:
        with contextlib.suppress(UsageError):
            return session.report(
                chosen, against.session, baseline_filter=against.filter, basis=against.basis
            )
    return session.report(chosen)
