"""Which Node processes only launched or built the program, and so are left out of its recording."""

import mmap
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

_TOOL = re.compile(
    r"[\\/](?:node_modules[\\/](?:npm|yarn|pnpm|corepack|typescript|esbuild|nodemon|concurrently|cross-env"
    r"|npm-run-all2?|rimraf|tsx|ts-node|ts-node-dev|vitest|jest|jest-cli|jest-worker|mocha|turbo|dotenv-cli)[\\/]"
    r"|(?:yarn[-.\d]*|pnpm)\.[cm]?js$)"
)
_LAUNCHING_OPTIONS = frozenset(("--test", "--watch"))
_SCRIPT = re.compile(rb"\nscript-source,\d+,((?:file:|/|[A-Za-z]:|\\\\|\[eval\]|\[stdin\])[^,]*),")
_OF_TOOLS = re.compile(
    rb"[\\/](?:node_modules|corepack|\.yarn|hotlens[\\/]+record)[\\/]|[\\/](?:\.pnp\.[\w.]+|(?:yarn[-.\d]*|pnpm)\.[cm]?js)$"
)


def is_tool(script: str, options: Sequence[str] = ()) -> bool:
    """`script` has its links resolved. `options` are Node's own."""
    return bool(_TOOL.search(script)) or not _LAUNCHING_OPTIONS.isdisjoint(options)


def ran_own_code(logs: Iterable[Path]) -> bool:
    """Whether any script of these V8 logs is the user's, and not a package's or Node's."""
    for log in logs:
        with (
            suppress(OSError, ValueError),  # an empty file cannot be mapped
            log.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
        ):
            if not all(map(_OF_TOOLS.search, _SCRIPT.findall(text))):
                return True
    return False
