"""Reads the module, file, line or thread that a profiler has packed into one piece of text."""

import re

from hotlens.ingest.builder import UNKNOWN_CODE
from hotlens.named_frames.call import KERNEL, Call, Owner
from hotlens.named_frames.runtimes import runtime_call
from hotlens.runtimes.native.demangling import demangle

_LONGEST_LABEL = 4000  # beyond this a label is taken as it stands, which bounds the patterns' time
_PLACES = (
    re.compile(  # py-spy
        r"(?P<name>.+) \((?P<file>[^()]*(?:\(x86\)[^()]*)?(?:\.[A-Za-z]\w*|>))(?::(?P<line>\d{1,9}))?\)"
    ),
    re.compile(r"py::(?P<name>[^:]+):(?P<file>.+)(?P<line>)"),  # Python's perf trampoline
    re.compile(r"(?P<file>.+\.py|<[^<>]+>):(?P<name>[^:]+):(?P<line>\d{1,9})"),  # Austin
    re.compile(r"(?P<name>.+) - (?P<file>.+\.rb):(?P<line>\d{1,9})"),  # rbspy
    re.compile(  # stackcollapse-perf --srcline, and pprof's lines
        r"(?P<name>.+?)[: ](?P<file>[^:\s]+\.(?:[ch](?:pp|xx|c|h)?|go|rs|java|py)):(?P<line>\d{1,9})"
    ),
)
_MODULE = re.compile(r"([\w.+\[\]-]+)(?<!operator)[!`](?=[\w?<(~])(?!\d+[\[.+<]|anonymous )(.+)")
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")  # whose functions have only their place to tell them apart
_ANNOTATION = re.compile(r"_\[([kjiw01])\]$")
# A line, a bytecode index or an offset, which would make a row of each statement.
_SUFFIX = re.compile(r"(?<=[\w)>;$])(?::(?P<line>\d{1,9})(?:@\d+)?|@\d+|\+(?:0x[0-9a-f]+|\d+))$")
_FILE_OR_ADDRESS = re.compile(
    r".*\.(?:[cm]?[jt]sx?|[ch](?:pp|c)?|py|rb|php|go|rs|so[.\d]*|dll|exe)\)?|0x\w+|\d+"
)
_METHOD_LIKE_A_FILE = re.compile(r"(?:[a-z]\w*[./])*[A-Z][\w$]*\.go")
_THREAD = re.compile(
    r"""(?:process\ (?P<pid>\d{1,10})\ )?thread\ \(?(?P<tid>\d{1,19}|0x[0-9a-f]{1,15})\)?
        (?::?\ "?(?P<name>.*?)"?)?""",
    re.VERBOSE | re.IGNORECASE,
)


def call_of(label: str, module: str = "", file: str = "") -> Call:
    if file:
        return (len(label) <= _LONGEST_LABEL and runtime_call(label, module)) or Call(
            demangle(label), module, file
        )
    if annotation := _ANNOTATION.search(label):
        label, module = label[: annotation.start()], KERNEL if annotation[1] == "k" else module
    if len(label) > _LONGEST_LABEL:
        return Call(label, module)
    if call := runtime_call(label, module):
        return call
    # Most labels are bare names, which these tests tell sooner than the patterns.
    ends_in_number = label[-1:].isdigit()
    for pattern in _PLACES if ends_in_number or label.endswith(")") or label.startswith("py::") else ():
        if (found := pattern.fullmatch(label)) and not _SCRIPT.search(found["file"]):
            return Call(demangle(found["name"]), module, found["file"], running_line=int(found["line"] or 0))
    line = 0
    suffix = _SUFFIX.search(label) if ends_in_number or "+" in label else None
    if suffix and _is_function(label[: suffix.start()]):
        label, line = label[: suffix.start()], int(suffix["line"] or 0)
    if not module and ("!" in label or "`" in label) and (found := _MODULE.fullmatch(label)):
        module, name = found.groups()
        if name == "?":  # the label stays, since its module may be given a path that is spelled otherwise
            return Call(f"{module}!?", module)
        label = name
    return Call("" if label in ("?", UNKNOWN_CODE) else demangle(label), module, running_line=line)


def _is_function(name: str) -> bool:
    return bool(_METHOD_LIKE_A_FILE.fullmatch(name)) or not _FILE_OR_ADDRESS.fullmatch(name)


def has_suffix(label: str) -> bool:
    """Whether it ends in what `call_of` takes for a line or an offset."""
    return _SUFFIX.search(_ANNOTATION.sub("", label[-40:])) is not None


def thread_of(label: str) -> Owner | None:
    """As py-spy and TraceEvent spell it."""
    found = _THREAD.fullmatch(label[:_LONGEST_LABEL])
    if found is None:
        return None
    tid = int(found["tid"], 16 if found["tid"][:2].lower() == "0x" else 10)
    return Owner(int(found["pid"]) if found["pid"] else None, None, tid, found["name"] or None)
