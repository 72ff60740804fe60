"""The files whose changes can move a function or give it a name."""

from hotlens.source.languages.csharp.binder import CSharpBinder
from hotlens.source.languages.javascript.binder import JavaScriptBinder
from hotlens.source.languages.named.binder import LANGUAGES

WATCHED_SUFFIXES = (
    *CSharpBinder.suffixes,
    *JavaScriptBinder.suffixes,
    *(suffix for language in LANGUAGES for suffix in language.grammars),
    ".csproj",
    ".pdb",
    ".dll",
    ".map",
)
