import pytest

from hotlens.runtimes.v8.packages import package_of
from tests.support.cpuprofiles import frame, open_profile


@pytest.mark.parametrize(
    ("url", "package"),
    [
        ("/app/node_modules/lodash/fp/map.js", "lodash"),
        ("C:\\app\\node_modules\\@babel\\core\\lib\\index.js", "@babel/core"),
        ("file:///app/node_modules/%40scope/name/index.js?t=1", "@scope/name"),
        ("/app/node_modules/express/node_modules/debug/src/index.js", "debug"),
        (
            "/app/node_modules/.pnpm/@fastify+send@2.1.0_x@1/node_modules/@fastify/send/index.js",
            "@fastify/send",
        ),
        ("/app/.yarn/cache/ms-npm-2.1.3-81ff.zip/node_modules/ms/index.js", "ms"),
        ("webpack://app/./node_modules/chart.js/dist/chart.js", "chart.js"),
        ("http://localhost:5173/node_modules/.vite/deps/react-dom_client.js?v=4f", "react-dom"),
        ("http://localhost:5173/node_modules/.vite/deps/@mui_material.js", "@mui/material"),
        ("http://localhost:5173/node_modules/.vite/deps/chunk-4F2A.js", None),
        ("https://cdn.jsdelivr.net/npm/d3@7/dist/d3.min.js", "d3"),
        ("file:///home/ada/.cache/deno/npm/packages.example/chalk/5.3.0/source/index.js", "chalk"),
        ("/app/node_modules/.cache/built.js", None),
        ("/app/my_node_modules/tools/index.js", None),
        ("/app/src/index.js", None),
        ("node:fs", None),
    ],
)
def test_the_package_of_a_script(url, package):
    assert package_of(url) == package


def test_a_package_s_files_are_one_module_and_recursion_through_it_counts_once(tmp_path):
    main, load = frame("main", 3, 1), frame("load", 3, 1, "node:fs")
    each, step = (frame(name, 3, 1, f"/srv/node_modules/chart.js/{name}.js") for name in ("each", "chart"))
    samples = [(1, main, each, step), (1, main, each, frame("draw", 9, 1), step), (1, main, load), (1, main)]
    session = open_profile(tmp_path, samples)
    assert {row["name"]: row["module"] for row in session.top()["functions"]} == {
        **dict.fromkeys(("each", "chart"), "chart.js"),
        **dict.fromkeys(("main", "draw"), "app.js"),
        "load": "node:fs",
    }
    rows = session.top(group="package")["functions"]
    assert {row["name"]: (row["self"], row["total"]) for row in rows} == {
        "chart.js": (2, 2),
        "(application)": (1, 4),
        "(runtime)": (1, 1),
    }
