/** The flame graph, with zoom, search and a tooltip. Only the rows in view are drawn. */
import { drawFlame, ROW_HEIGHT } from "../flame/drawing";
import { figuresOf, Frame, framesOf, stackOf } from "../flame/frames";
import { handleKey } from "../windowing";
import type { Evidence } from "./contents.generated";
import { button, element, fill, hideTooltip, showTooltip } from "./elements";
import { legend } from "./legend";
import { painted, scale } from "./painting";
import { search } from "./search";
import type { SourceView } from "./source";

const ROWS_ABOVE = 6;
const FEWEST_ROWS = 12;
const WIDE_SHARE = 0.02;
const HINT = "Click a frame to zoom. The arrow keys move, Enter zooms and Escape zooms out.";

export function flameView(evidence: Evidence, marked: number | null, lineAt: SourceView["lineAt"]): HTMLElement | null {
  const { graph, places } = evidence;
  const frames = framesOf(graph);
  const [root] = frames;
  if (!root?.total) {
    return null;
  }
  let [zoomed, mostRows] = [root, FEWEST_ROWS];
  let [selected] = frames.filter(({ id }) => id !== null && id === marked).sort((a, b) => b.total - a.total);

  const { canvas, paint } = painted((surface) => {
    const x = scale(zoomed.start, zoomed.start + zoomed.total, surface.width);
    const { scrollTop } = scroller;
    drawFlame(surface, { frames, x, scrollTop, zoomedDepth: zoomed.depth, selected, markedFunction: marked });
  });
  const rows = element("div", "", canvas);
  const scroller = element("div", "graph", rows);
  const [described, found, field] = [element("p", "described"), element("span", "muted"), element("input")];
  const zoomOut = button("Zoom out", () => zoom(root));

  const factsOf = (frame: Frame) => ({
    figures: figuresOf(frame, graph.unit),
    place: places[graph.frames.function[frames.indexOf(frame)] ?? -1],
  });
  const describe = (frame: Frame) => {
    const { figures, place } = factsOf(frame);
    const line = place ? lineAt(place) : undefined;
    const showLine = () => {
      line?.scrollIntoView({ block: "center" });
      line?.focus();
    };
    const where = place && (line ? button(place, showLine) : element("span", "muted", ` · ${place}`));
    fill(described, element("b", "", frame.name), ` · this frame: ${figures}`, where);
  };
  const update = () => {
    // Thin stacks go deep. They are left to scrolling, so that the source is in view.
    const isWide = ({ start, total }: Frame) =>
      total >= WIDE_SHARE * zoomed.total && start >= zoomed.start && start < zoomed.start + zoomed.total;
    mostRows = Math.max(mostRows, (frames.findLast(isWide)?.depth ?? 0) + 3);
    scroller.style.setProperty("--needed", `${mostRows * ROW_HEIGHT}px`);
    zoomOut.disabled = zoomed === root;
    if (selected?.parent) {
      describe(selected);
    } else {
      fill(described, element("span", "muted", HINT));
    }
    paint();
  };
  const scrollTo = ({ depth }: Frame) => {
    const top = depth * ROW_HEIGHT;
    if (top < scroller.scrollTop || top + 2 * ROW_HEIGHT > scroller.scrollTop + scroller.clientHeight) {
      scroller.scrollTop = top - ROWS_ABOVE * ROW_HEIGHT;
    }
  };
  const select = (frame: Frame | undefined) => {
    if (frame) {
      const isInView = [frame, ...stackOf(frame)].includes(zoomed) || stackOf(zoomed).includes(frame);
      [selected, zoomed] = [frame, isInView ? zoomed : root];
      scrollTo(frame);
      update();
    }
  };
  const zoom = (frame: Frame) => {
    [zoomed, selected] = [frame, frame === root ? selected : frame];
    hideTooltip();
    update();
  };
  const frameAt = ({ offsetX, offsetY }: MouseEvent) => {
    const depth = Math.floor((offsetY + scroller.scrollTop) / ROW_HEIGHT);
    const value = zoomed.start + (offsetX / canvas.clientWidth) * zoomed.total;
    return frames.find((each) => each.depth === depth && each.start <= value && value < each.start + each.total);
  };
  const go = (next: (from: Frame) => Frame | undefined) => () => select(selected ? next(selected) : zoomed);
  const beside = (side: number) => (from: Frame) => from.parent?.children[from.parent.children.indexOf(from) + side];
  const keys = {
    ArrowUp: go((from) => from.parent),
    ArrowDown: go((from) => stackOf(zoomed)[from.depth] ?? from.children[0]),
    ArrowLeft: go(beside(-1)),
    ArrowRight: go(beside(1)),
    Enter: () => zoom(selected ?? root),
    Escape: () => zoom(root),
  };

  let matches: Frame[] = [];
  Object.assign(field, { type: "search", placeholder: "Search (Enter for next)", ariaLabel: "Search the flame graph" });
  field.addEventListener("input", () => {
    const result = search(frames, field.value, graph.unit);
    [matches, found.textContent] = [result.matches, result.label];
    paint();
  });
  field.addEventListener("keydown", (event) => {
    const next = () => select(matches[((selected ? matches.indexOf(selected) : -1) + 1) % matches.length]);
    handleKey(event, { Enter: next });
  });

  rows.style.height = `${((frames.at(-1)?.depth ?? 0) + 1) * ROW_HEIGHT}px`;
  Object.assign(scroller, { tabIndex: 0, role: "application", ariaLabel: `Flame graph. ${HINT}` });
  described.ariaLive = "polite";
  scroller.addEventListener("scroll", paint);
  scroller.addEventListener("keydown", (event) => handleKey(event, keys));
  canvas.addEventListener("click", (event) => zoom(frameAt(event) ?? zoomed));
  canvas.addEventListener("pointerleave", hideTooltip);
  canvas.addEventListener("pointermove", (event) => {
    const frame = frameAt(event);
    if (frame?.parent) {
      const { figures, place } = factsOf(frame);
      showTooltip(event, element("div", "name", frame.name), figures, place && element("div", "muted", place));
    } else {
      hideTooltip();
    }
  });
  // It has no height to scroll by until it is on the page.
  requestAnimationFrame(() => select(selected));
  update();
  const controls = element("div", "controls", element("h2", "", "Flame graph"), found, field, zoomOut);
  return element("section", "", controls, described, scroller, legend(frames, graph.legend));
}
