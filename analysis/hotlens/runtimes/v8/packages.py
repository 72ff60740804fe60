"""Which npm package a script belongs to, by its path or URL."""

import re
from urllib.parse import unquote

_NAME = r"(?:@[^/@]+/)?[^/@.][^/@]*"
_IN_PATH = (
    # The last one counts: packages nest, and pnpm keeps them in node_modules/.pnpm/NAME@1.0/node_modules.
    re.compile(rf"(?:.*/)?node_modules/({_NAME})/"),
    re.compile(rf".*/npm/[^/@]+\.[a-z]+/({_NAME})/\d"),  # Deno's cache, by registry
    re.compile(rf".*/(?:unpkg\.com|esm\.sh|npm|install/cache)/({_NAME})@\d"),  # CDNs, and Bun's cache
)
# Vite's development server bundles each import ahead of time: @scope/name/sub as @scope_name_sub.js.
_PREBUNDLED = re.compile(r".*/node_modules/\.vite/deps/(?!chunk-)(?:(@[^/_]+)_)?([^/_]+)[^/]*\.js$")


def package_of(url: str) -> str | None:
    """`lodash` for /app/node_modules/lodash/map.js."""
    if url.startswith("data:"):
        return None
    path = unquote(re.split(r"[?#]", url)[0]) if "://" in url else url.replace("\\", "/")
    if found := _PREBUNDLED.match(path):
        return "/".join(filter(None, found.groups()))
    return next((found[1] for pattern in _IN_PATH if (found := pattern.match(path))), None)
