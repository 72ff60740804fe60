"""Fetches PDBs from the symbol servers that the user has named, and from no others."""

import hashlib
import http.client
import mmap
import ssl
import threading
import time
import urllib.error
import urllib.request
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote, urlsplit

import truststore

from hotlens.errors import CancelledError
from hotlens.model.code import PdbIdentity
from hotlens.symbols.errors import OUT_OF_BOUNDS, MismatchError, SymbolError
from hotlens.symbols.native.msf import Msf
from hotlens.symbols.native.pdb_identity import require_pdb_of, store_key

SILENCE_SECONDS = 15.0
MISS_SECONDS = 24 * 3600
OUTAGE_SECONDS = 300

_SLOWEST_BYTES_PER_SECOND = 10_000  # a server that trickles would otherwise hold us for ever
_MOST_BYTES = 8 * 2**30
_CHUNK_BYTES = 2**20


class _MissError(Exception):
    """The server works, and lacks the file."""


class _WebRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, req: urllib.request.Request, *arguments: Any) -> Any:
        scheme = urlsplit(arguments[-1]).scheme
        if scheme not in ("https", req.type):
            raise urllib.error.URLError(f"it redirects from {req.type} to {scheme}")
        return super().redirect_request(req, *arguments)


class Downloader:
    """`folder` holds the files that were fetched, and a marker for each recent failure."""

    def __init__(self, servers: Sequence[str], folder: Path, cancel: threading.Event) -> None:
        self._servers, self._folder, self._cancel = servers, folder, cancel
        # The system's certificates, which include a company's own. urllib finds the system's proxy itself.
        https = urllib.request.HTTPSHandler(context=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        self._opener = urllib.request.build_opener(_WebRedirects, https)

    def fetch(self, name: str, wanted: PdbIdentity, target: Path) -> list[str]:
        """Fills `target`, wholly or not at all. Returns why each server failed, up to one that did not."""
        failures = []
        for server in self._servers:
            url = f"{server.rstrip('/')}/{quote(name)}/{store_key(wanted)}/{quote(name)}"
            failure = self._recall(url, MISS_SECONDS) or self._recall(url + "!", OUTAGE_SECONDS)
            failure = (
                failure or self._recall(server, OUTAGE_SECONDS) or self._try(server, url, wanted, target)
            )
            if failure is None:
                break
            failures.append(f"{urlsplit(server).netloc} {failure}")
        return failures

    def _try(self, server: str, url: str, wanted: PdbIdentity, target: Path) -> str | None:
        partial = target.with_name(f"{uuid.uuid4().hex}.partial")
        soon = f"It is asked again after {OUTAGE_SECONDS // 60} minutes."
        try:
            with partial.open("w+b") as file:
                self._receive(url, file)
                _verify(file, wanted)
            partial.replace(target)
        except _MissError as miss:
            return self._remember(url, f"{miss}. It is asked again after a day.")
        except urllib.error.HTTPError as error:
            return self._remember(url + "!", f"answered with HTTP status {error.code}. {soon}")
        except (SymbolError, *OUT_OF_BOUNDS) as error:
            return self._remember(url + "!", f"sent an unusable file: {error}. {soon}")
        except (OSError, http.client.HTTPException) as error:
            # Each further module would wait as long for a server that is down.
            return self._remember(server, f"failed: {getattr(error, 'reason', error)}. {soon}")
        finally:
            with suppress(OSError):
                partial.unlink()
        return None

    def _receive(self, url: str, file: BinaryIO) -> None:
        self._check_cancel()
        request = urllib.request.Request(url, headers={"User-Agent": "Microsoft-Symbol-Server/10.0 hotlens"})
        try:
            response = self._opener.open(request, timeout=SILENCE_SECONDS)
        except urllib.error.HTTPError as error:
            error.close()
            if error.code in (404, 410):
                raise _MissError("does not have it") from None
            raise
        started = time.monotonic()
        with response:
            while chunk := response.read1(_CHUNK_BYTES):
                self._check_cancel()
                file.write(chunk)
                if file.tell() > _MOST_BYTES:
                    raise SymbolError("it is larger than any PDB")
                if time.monotonic() - started > SILENCE_SECONDS + file.tell() / _SLOWEST_BYTES_PER_SECOND:
                    raise TimeoutError("it sends too slowly")
            if response.length or not file.tell():
                raise SymbolError("it is cut short")

    def _check_cancel(self) -> None:
        if self._cancel.is_set():
            raise CancelledError("Fetching symbols was cancelled")

    def _recall(self, subject: str, seconds: float) -> str | None:
        marker = self._marker(subject)
        with suppress(OSError):
            if 0 <= time.time() - marker.stat().st_mtime < seconds:
                return marker.read_text("utf-8", "replace") or None
            marker.unlink()
        return None

    def _remember(self, subject: str, failure: str) -> str:
        with suppress(OSError):
            self._marker(subject).write_text(failure, "utf-8", "replace")
        return failure

    def _marker(self, subject: str) -> Path:
        return self._folder / f"{hashlib.sha256(ascii(subject).encode()).hexdigest()[:32]}.miss"


def _verify(file: BinaryIO, wanted: PdbIdentity) -> None:
    file.flush()
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        try:
            require_pdb_of(wanted, Msf(content))
        except MismatchError as error:
            raise _MissError(f"sent the PDB of another build: {error}") from None
