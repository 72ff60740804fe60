"""What a file may declare, told without parsing it."""

import re
from dataclasses import dataclass

import numpy as np

from hotlens.binary.columns import Longs
from hotlens.runtimes.clr.mangling import TypeName
from hotlens.source.languages.csharp.outliner import PROGRAM
from hotlens.source.text import SourceText
from hotlens.source.word_index import Hashes, Sieve, Words, hashes_of

GLOBAL_USINGS = "using"
ANY_TYPE = "class"
"""What `pick` keeps for a file with global usings, and for one whose types only `skim` can tell."""

_KEYWORDS = ("class", "struct", "interface", "record", "enum")
_COMMENT_OR_STRING = re.compile(rb'//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"')
# Each pattern starts with a literal word, which the regex engine finds much faster than a choice of words.
_NAME = rb"\s+(?=@?([\w\x80-\xff]+))"
_TYPES = [re.compile(word.encode() + _NAME) for word in _KEYWORDS]
_NAMESPACE = re.compile(rb"namespace\s+([@\w\x80-\xff.\s]+)[{;]")
_GLOBAL_USING = re.compile(rb"global\s+using\s[^;]*;")
_PREAMBLE = re.compile(
    rb"(?:\s+|\xef\xbb\xbf|#.*|(?:extern\s+alias|(?:global\s+)?using)\s+(?:static\s+|unsafe\s+)*"
    rb"[@\w.:]+\s*(?:[=<][^;]*)?;|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*+"
)
_DECLARATION = re.compile(
    rb"(?:(?:public|internal|file|static|sealed|abstract|partial|readonly|ref|unsafe)\s+)*"
    rb"(?:namespace|class|struct|interface|record|enum|delegate)\b|\Z"
)
_PLAIN_START = re.compile(
    rb"(?:\s+|\xef\xbb\xbf|(?://|#)[^\r\n]*|/\*(?s:.*?)\*/|using [\w. ]+;)*+(?:%s)" % _DECLARATION.pattern
)
_COMMENT = re.compile(rb"\s*/(?:\*|/(?!/))")
_KEYWORD_HASHES = hashes_of(_KEYWORDS)
_GLOBAL, _USING, _ANY_TYPE, _PROGRAM = hashes_of(["global", GLOBAL_USINGS, ANY_TYPE, PROGRAM.nesting[0][0]])
_SIEVE = Sieve([*_KEYWORDS, "global"])


@dataclass(frozen=True)
class Skim:
    namespaces: tuple[str, ...]
    type_names: frozenset[str]  # nested ones too; `Program` if the file has top-level statements
    global_usings: str

    def may_declare(self, name: TypeName) -> bool:
        return name.nesting[0][0] in self.type_names and self._can_spell(name.namespace)

    def _can_spell(self, namespace: str) -> bool:
        for part in self.namespaces:  # nested namespaces come outermost first
            if namespace.startswith(part + ".") and namespace not in self.namespaces:
                namespace = namespace[len(part) + 1 :]
        return not namespace or namespace in self.namespaces


def skim(text: SourceText) -> Skim:
    code = _COMMENT_OR_STRING.sub(b" ", text.data)
    names = {name.decode() for pattern in _TYPES for name in pattern.findall(code)}
    preamble = _PREAMBLE.match(code)
    start = preamble.end() if preamble else 0
    if not _DECLARATION.match(code, start):
        names.add(PROGRAM.nesting[0][0])
    namespaces = (b"".join(name.split()).replace(b"@", b"").decode() for name in _NAMESPACE.findall(code))
    usings = b"\n".join(_GLOBAL_USING.findall(code, 0, start)).decode()
    return Skim(tuple(dict.fromkeys(namespaces)), frozenset(names), usings)


def pick(words: Words) -> tuple[Hashes, Longs]:
    """For a WordIndex: all names that `skim` may find, at a fraction of its cost."""
    hashes, found = _SIEVE.among(words)
    is_followed = found + 1 < len(words.starts)
    keywords = found[is_followed & (hashes[:, None] == _KEYWORD_HASHES).any(axis=1)]
    after_global = found[is_followed & (hashes == _GLOBAL)] + 1
    apart = words.ends[keywords[words.starts[keywords + 1] - words.ends[keywords] > 1]].tolist()
    marks = {
        _USING: words.starts[after_global[words.hashes(after_global) == _USING]].tolist(),
        _ANY_TYPE: [end - 1 for end in apart if _COMMENT.match(words.data, end)],
        _PROGRAM: words.text_starts[[not _PLAIN_START.match(text) for text in words.texts]].tolist(),
    }
    return (
        np.concatenate([words.hashes(keywords + 1), *(np.full(len(at), mark) for mark, at in marks.items())]),
        np.concatenate([words.starts[keywords], *(np.array(at, np.int64) for at in marks.values())]),
    )
