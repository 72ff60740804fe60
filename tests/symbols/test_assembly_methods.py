"""Methods as an assembly's metadata has them, against the runtime's own events about them."""

from dataclasses import replace

import pytest

from hotlens.runtimes.clr.mangling import open_type_name
from hotlens.symbols.assembly_methods import AssemblyMethods
from tests.support.paths import FIXTURES
from tests.support.sessions import parsed


@pytest.mark.parametrize(
    ("name", "trace"), [("Shapes", "shapes/debug.nettrace"), ("Orders", "orders/cpu-gc.nettrace")]
)
def test_each_method_is_spelled_as_the_runtime_spells_it(name, trace):
    assembly = AssemblyMethods((FIXTURES / name.lower() / "bin" / f"{name}.dll").read_bytes())
    trace = parsed(FIXTURES / trace)
    reported = [
        replace(method, type_name=open_type_name(method.type_name))
        for function in trace.functions
        for method in function.clr_methods
        if trace.modules[function.module].name == name and method.token
    ]
    assert len(reported) > 20 and [assembly.method(method.token) for method in reported] == reported
