"""The parts of a line of folded stacks. The format escapes nothing, so a name may hold a separator."""

import re

from hotlens.named_frames.call import Owner

_COUNT = re.compile(r"\+?(?:[0-9]{1,19}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})(?:[eE][-+]?[0-9]{1,3})?")
_LIKE_A_COST = re.compile(r"(?i)\S;\S|(?:^|\s)[-+]?(?:\.?\d[\d.,_']*(?:e[-+]?\d+)?[a-zµ%]{0,2}|nan|inf)$")
_MAY_BE_INSIDE = re.compile(r";(?:[ ;:]|$|_\[|[\[\w]*+[\])])")
_INSIDE = re.compile(
    r"""\((?:\[*+(?:[ZBCSIJFD]|L[\w/$.]++;))*+\)(?:\[*+L[\w/$.]++;(?=[;:]|$|_\[))?  # a JVM descriptor
      | \bL[\w/$]++;(?=::)  # Lbank/Teller;::pay
      | ;(?=\ ?\w++\])                 # Rust's [u8; 4]
      | [(\[{<][^;()\[\]{}]*+(?:;\ [^;()\[\]{}]*+)++[)\]}]  # GCC's [with T = int; U = long]""",
    re.VERBOSE,
)
_AFTER_INSIDE, _BEFORE_INSIDE = re.compile(r"[ :]|\w++\]"), re.compile(r"[()][\[\w/$.]++$")
_PROCESS = re.compile(
    r"""process\ (\d{1,10}):"(.*?)"(?:$|;(?=process\ \d+:"|thread\ \(|[^;"]*\ \([^;"]*\)(?:;|$)))
      | process\ (\d{1,10}):"(.*?)";""",
    re.VERBOSE,
)
_THREADS = (
    re.compile(r"\[(?:(?P<name>.*) )?tid=(?P<tid>\d{1,10})\](?P<pid>)"),  # async-profiler
    re.compile(r"(?P<name>.+)-(?:(?P<pid>\d{1,10})|\?)/(?P<tid>\d{1,10})"),  # stackcollapse-perf --tid
)


def split_line(line: str) -> tuple[str, float] | None:
    """The stack and its count. py-spy writes a count alone, after a space, for samples without a stack."""
    parts = line.rsplit(None, 1)
    if len(parts) == 1 and line[0] == " ":
        parts.insert(0, "")
    return (parts[0].lstrip(), float(parts[1])) if len(parts) == 2 and _COUNT.fullmatch(parts[1]) else None


def seems_to_have_cost(line: str) -> bool:
    return _LIKE_A_COST.search(line.strip()[-2000:]) is not None


def split_stack(stack: str) -> list[str]:
    if not _MAY_BE_INSIDE.search(stack):
        return stack.split(";")
    hidden = _INSIDE.sub(lambda found: found[0].replace(";", "\n"), stack)
    return [label.replace("\n", ";") for label in hidden.split(";")]


def may_be_part(piece: str) -> bool:
    """Whether a semicolon beside this text may be inside a name. If none may, `split_stack` cuts at all."""
    return bool(_AFTER_INSIDE.match(piece) or _BEFORE_INSIDE.search(piece))


def has_open_command(line: str) -> bool:
    """Whether py-spy's quoted command line, which may have line breaks, goes on below."""
    last = line[line.rfind("process ") :]
    is_closed = re.search(r'(?<!\d:)"(?:;.*)?\s[-+.]?\d\S*$', last[-4000:])
    return bool(re.match(r'process \d+:"', last)) and not is_closed


def take_processes(stack: str) -> tuple[Owner, str]:
    """py-spy starts a stack with its process, after that one's ancestors."""
    owner = Owner()
    while stack.startswith("process ") and (found := _PROCESS.match(stack)):
        command = found[2] or found[4] or ""
        owner = Owner(int(found[1] or found[3]), command.partition(" ")[0].rpartition("/")[2] or None)
        stack = stack[found.end() :]
    return owner, stack


def owner_of(label: str) -> Owner | None:
    """If the outermost label names a thread."""
    for pattern in _THREADS if len(label) < 300 else ():
        if found := pattern.fullmatch(label):
            return Owner(int(found["pid"]) if found["pid"] else None, None, int(found["tid"]), found["name"])
    return None
