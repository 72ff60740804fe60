"""What VS Code says of source that has no lens or no line heat."""

import shutil

from playwright.sync_api import expect

from tests.editor.workbench import line_of
from tests.support.paths import FIXTURES

WHY = "Hotlens: Why is there no lens here?"
NO_LINE_HEAT = '.statusbar-item[id="hotlens.hotlens.lineHeat"]'


def test_a_renamed_hot_method_is_not_said_to_have_no_samples(window, orders):
    engine = orders / "src/Pricing/PriceEngine.cs"
    window.open_trace("cpu-gc.nettrace")
    window.open_file(engine.name)
    window.go_to_text(engine, "Quote(int id)")
    window.lens_above("Quote(int id)")
    window.page.keyboard.insert_text("uickQ")
    expect(window.lens_above("Quote(string")).to_contain_text("stale")
    assert not any("QuickQuote" in code for code in window.lens_titles())

    window.run_command(WHY)
    answer = window.notification("QuickQuote")
    expect(answer).to_contain_text("PriceEngine.Quote(int)")
    expect(answer).not_to_contain_text("no samples")
    expect(window.page.locator(NO_LINE_HEAT)).to_be_hidden()


def test_withheld_line_heat_says_why_and_does_not_interrupt(vscode, open_window, orders):
    engine = orders / "src/Pricing/PriceEngine.cs"
    engine.write_bytes(b"// Changed since the build.\n" + engine.read_bytes())
    (orders / "tasks.rb").write_text("def work\nend\n")
    window = open_window(vscode, orders)
    window.open_trace("cpu-gc.nettrace")
    window.open_file("tasks.rb")
    window.run_command(WHY)
    expect(window.notification("tasks.rb")).to_contain_text("not in a supported language")

    status = window.page.locator(NO_LINE_HEAT)
    window.open_file(engine.name)
    expect(status).to_have_text("No line heat")
    expect(window.notification("has changed")).to_have_count(0)
    window.open_file("Checkout.cs")
    window.lens_above("SubmitAsync")
    expect(status).to_be_hidden()

    window.open_file(engine.name)
    status.click()
    expect(window.notification("has changed since the recording")).to_be_visible()
    window.go_to_text(engine, "Quote(int id)")
    # The pointer rests on a tab, which shows a hover of its own.
    expect(window.hover().filter(has_text="Callers")).to_contain_text("No line heat in this file")


def test_implicit_constructors_have_lenses(vscode, open_window, tmp_path):
    workspace = shutil.copytree(FIXTURES / "constructors", tmp_path / "constructors")
    types = workspace / "src/Types.cs"
    window = open_window(vscode, workspace)
    window.open_trace("constructors.nettrace.gz")
    window.open_file(types.name)
    for heading in ("class Fields", "record OnlyCopy", "partial class Split", "class Derived : Base"):
        window.go_to(line_of(types, heading))
        expect(window.lens_above(heading)).to_contain_text("CPU")
