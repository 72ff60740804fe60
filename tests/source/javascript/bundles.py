"""The program of fixtures/bundles, and what is known of its cost."""

import subprocess

from tests.editor.tools import require

# The lens of each hot function, and the line that has its cost.
HOT = {
    "checksum": ("export function checksum", "Math.sin"),
    "settle": ("export async function settle", "Math.log"),
    "total": ("total(items", "Math.tan"),
    "(anonymous) (work.ts:33)": ("return sortBy(items", "Math.cos"),
}


def node(project, *arguments):
    done = subprocess.run([require("node"), *arguments], cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def profiled(project, name, *arguments):
    """A log is made as `record` makes it, with more samples. A .cpuprofile may charge an inlined function to
    its caller, so nothing is inlined there."""
    flags = ["--cpu-prof", f"--cpu-prof-name={name}", "--no-turbo-inlining"]
    if name.endswith(".log"):
        flags = ["--prof", "--no-sparkplug", "--log-deopt", "--no-logfile-per-isolate", f"--logfile={name}"]
        flags.append("--prof-sampling-interval=200")
    node(project, *flags, *arguments)
    return project / name


def having(found, code):
    (value,) = (value for text, value in found.items() if code in text)
    return value
