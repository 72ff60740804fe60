"""What an agent may read, and the few traces that are kept open for it."""

import errno
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hotlens.errors import UsageError
from hotlens.progress import Progress
from hotlens.session.session import Session, open_in_workspace
from hotlens.source.workspace import Version, Workspace
from hotlens.store.loading import fingerprint

_MOST_OPEN = 4


class ConfinedWorkspace(Workspace):
    """Gives no text from outside its folders, whether an agent, a trace or a link leads there."""

    def __init__(self, root: Path, symbol_paths: Sequence[Path], path_map: Mapping[str, str]) -> None:
        super().__init__([root], symbol_paths, path_map)
        self.root = root

    def saved(self, path: Path) -> Version:
        if not self.holds(path):
            raise OSError(errno.EACCES, "It is outside the workspace", str(path))
        return super().saved(path)

    def holds(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return any(real.is_relative_to(root) for root in self._roots)

    def path_of(self, given: str) -> Path:
        """From the root. Windows would connect to another machine just to look at a path that names one."""
        path = self.root / given
        if "\0" in given or (path.drive.startswith("\\\\") and path.drive != self.root.drive):
            raise UsageError(f"{given} is not a path on this machine")
        return path


class Opened(NamedTuple):
    session: Session
    has_changed: bool  # since it was last asked about, so its ids are new


class OpenTraces:
    def __init__(self, workspace: ConfinedWorkspace) -> None:
        self.workspace = workspace
        self._sessions: dict[Path, Session] = {}  # the one used longest ago is first
        self._versions: dict[Path, str | None] = {}  # also of those that were closed

    def get(self, given: str, progress: Progress) -> Opened:
        path = self.workspace.path_of(given)
        version, session = fingerprint(path), self._sessions.pop(path, None)
        has_changed = self._versions.get(path, version) != version
        if session is None or has_changed:
            del session  # or both would be in memory
            session = open_in_workspace(path, self.workspace, progress=progress)
        self._sessions[path], self._versions[path] = session, version
        if len(self._sessions) > _MOST_OPEN:
            del self._sessions[next(iter(self._sessions))]
        return Opened(session, has_changed)
