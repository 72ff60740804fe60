"""What a user does with a trace of a whole Windows machine in VS Code."""

import zipfile

from playwright.sync_api import expect

from tests.support.etl_fixtures import ETL


def test_the_workspaces_process_is_chosen_and_can_be_changed(vscode, open_window, orders):
    with zipfile.ZipFile(orders / "machine.etl.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(ETL / "orders.etl", "PerfViewData.etl")
    window = open_window(vscode, orders)
    window.double_click_in_explorer("machine.etl.zip")
    window.wait_for_trace("machine.etl.zip")
    expect(window.trace_status).to_contain_text("dotnet (4200)")
    notice = window.notification("Showing dotnet (4200), which runs this workspace's code.")
    notice.get_by_role("button", name="Select Process").click()
    expect(window.quick_rows.filter(has_text="dotnet (4200)")).to_contain_text("active")
    window.page.keyboard.press("Escape")

    window.open_file("PriceEngine.cs")
    window.go_to_text(orders / "src/Pricing/PriceEngine.cs", "Quote(string sku)")
    expect(window.lens_above("Quote(int id)")).to_contain_text("CPU 60% · 120 ms total")
    expect(window.lens_above("Quote(string sku)")).to_contain_text("CPU 40% · 80.0 ms total")

    window.run_command("Hotlens: Select Process")
    window.pick("All processes")
    expect(window.lenses.filter(has_text="CPU 15% · 120 ms total")).to_have_count(1)
    window.run_command("Hotlens: Select Process")
    window.pick("Indexer (5100)")
    expect(window.lenses).to_have_count(0)
    expect(window.trace_status).to_contain_text("Indexer (5100)")
