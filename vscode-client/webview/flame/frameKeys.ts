/** The keys that act on the selected frame, in the graph and the call tree alike. */
import type { Point } from "../widgets";
import { handleKey } from "../windowing";
import { Frame, pathOf } from "./frames";
import type { FrameActions } from "./look";

export const KEYS_HELP = "Enter opens the source, Z zooms, Escape zooms out, F focuses and X folds.";

export function handleFrameKey(
  event: KeyboardEvent,
  selected: Frame | undefined,
  actions: FrameActions,
  placeOf: (frame: Frame) => Point,
): void {
  const onFunction = (action: (id: number, name: string) => void) => () => {
    if (selected && selected.id !== null) {
      action(selected.id, selected.name);
    }
  };
  const offerMenu = () => selected && actions.offerMenu(selected, placeOf(selected));
  handleKey(event, {
    Enter: onFunction(actions.open),
    z: () => selected && actions.zoom(pathOf(selected)),
    Escape: () => actions.zoom([]),
    f: onFunction(actions.focus),
    x: onFunction(actions.fold),
    ContextMenu: offerMenu,
    F10: event.shiftKey ? offerMenu : undefined,
  });
}
