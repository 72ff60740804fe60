"""What a decoder works with, and what it must do."""

from dataclasses import dataclass
from typing import Protocol

from hotlens.formats.etl.header import LogHeader
from hotlens.formats.etl.images import Images
from hotlens.formats.etl.lives import Lives
from hotlens.formats.etl.naming import StackNamer
from hotlens.formats.etl.scanner import Scanner
from hotlens.formats.etl.stacks import StackLog
from hotlens.ingest.builder import TraceBuilder
from hotlens.runtimes.clr.decoder import ClrDecoder


@dataclass(frozen=True)
class Machine:
    """The recorded machine. `lives` and `stacks` answer only after the scan."""

    header: LogHeader
    scanner: Scanner
    builder: TraceBuilder
    lives: Lives
    images: Images
    stacks: StackLog
    namer: StackNamer
    clr: ClrDecoder


class Decoder(Protocol):
    """Made from a Machine before the scan, when it subscribes to the records that it wants."""

    def resolve(self) -> None:
        """After the scan: look up threads and raw stacks, and pass the stacks to the namer."""

    def report(self) -> None:
        """When stacks have their names: add metrics, tables and notes to the builder."""
