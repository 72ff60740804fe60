"""The trace view, driven as a user drives it."""

from playwright.sync_api import Locator, expect

from tests.editor.workbench import Workbench

ROW_HEIGHT = 20

HAS_INK = """canvas => canvas.width > 0 &&
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(value => value)"""


class TraceView:
    def __init__(self, window: Workbench, name: str) -> None:
        self.window = window
        self.page = page = window.webview()
        self.summary = page.locator(".summary")
        self.flame = page.locator(".flame")
        self.details = page.locator("section.neighbours")
        self.tooltip = page.get_by_role("tooltip")
        expect(page.locator("h1")).to_have_text(name)

    @classmethod
    def open(cls, window: Workbench, name: str) -> "TraceView":
        window.double_click_in_explorer(name)
        window.wait_for_trace(name)
        return cls(window, name)

    @classmethod
    def open_flame_graph(cls, window: Workbench, name: str) -> "TraceView":
        view = cls.open(window, name)
        view.show_tab("Flame graph")
        return view

    def show_tab(self, title: str) -> None:
        self.page.get_by_role("tab", name=title).click()

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def rows(self, table: str) -> Locator:
        return self.page.get_by_role("group", name=table, exact=True).locator("tbody tr")

    def lane(self, title: str) -> Locator:
        return self.page.locator(".lane", has=self.page.locator(".title", has_text=title)).first

    def wait_for_drawing(self, part: Locator) -> None:
        canvas = part.locator("canvas").first
        self.window.wait_until(lambda: canvas.evaluate(HAS_INK), "a drawing")

    def drag_range(self, start: float, end: float) -> None:
        """Between two shares of the timeline's width."""
        box, mouse = self.page.locator(".axis .plot").bounding_box(), self.window.page.mouse
        middle = box["y"] + box["height"] / 2
        mouse.move(box["x"] + start * box["width"], middle)
        mouse.down()
        mouse.move(box["x"] + end * box["width"], middle, steps=4)
        mouse.up()

    def type_range(self, start: str, end: str) -> None:
        for label, text in (("From", start), ("To", end)):
            field = self.page.get_by_label(label, exact=True)
            field.fill(text)
            field.press("Enter")

    def leftmost_frame(self, depth: int) -> dict[str, float]:
        """A position for `flame.hover` and `flame.click`."""
        self.wait_for_drawing(self.flame)
        expect(self.page.locator('[aria-busy="true"]')).to_have_count(0)
        return {"x": 6, "y": (depth + 0.5) * ROW_HEIGHT}
