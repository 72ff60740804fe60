"""Names that would be markup, a mention or a link if they were not kept as text."""

NAMES = [
    "</script><img src=//127.0.0.1:9/a onerror=alert(1)>",
    "<!--<script>",
    "List`1 and ``Map`2",
    "a|b\\|c\\",
    "@octocat @org/team me@example.com",
    "#123 GH-45 org/repo#6 a605aaa",
    "[click](http://127.0.0.1:9/) ![x](y.png) www.example.com",
    "**bold** __init__ ~~gone~~ ~a ~1 :tada: $x$ &amp;",
    "evil\u202egnp.exe \x1b[31m\n# heading\r\n---",
    "1. one",
    "- item",
    "> quote",
    "```",
]
