/** What the graph's colours mean. */
import { useTheme } from "../canvas";
import { changeColor, moduleColor, ownColor, paletteOf } from "./colors";
import type { Graph } from "./useGraph";

export function GraphLegend({ shown: { frames, reply, root } }: { shown: Graph }) {
  const theme = useTheme();
  const places = paletteOf(reply.legend);
  const hasGrey = frames.some(({ parent, isOwn, color }) => parent && !isOwn && color === undefined);
  const ofModules = [
    ...(frames.some(({ isOwn }) => isOwn) ? [[ownColor(theme), "My code"]] : []),
    ...reply.legend.map((name, at) => [moduleColor(theme, places[at]), name]),
    ...(hasGrey ? [[moduleColor(theme, undefined), "Other"]] : []),
  ];
  const ofChanges = [
    [changeColor(theme, 1), "More"],
    [changeColor(theme, -1), "Less"],
    [changeColor(theme, undefined), "Within noise"],
  ];
  return (
    <div class="legend of-graph" role="group" aria-label="Colours">
      {(root.change === undefined ? ofModules : ofChanges).map(([background, text]) => (
        <span class="title" title={text}>
          <i style={{ background }} />
          {text}
        </span>
      ))}
    </div>
  );
}
