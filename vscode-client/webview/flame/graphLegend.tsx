/** What the graph's colours mean. */
import { useTheme } from "../canvas";
import { changeColor, moduleColor, ownColor, paletteOf } from "./colors";
import type { Graph } from "./useGraph";

const LONGEST_NAME = 22;

/** Assemblies differ at the end: `Microsoft.AspNetCore.Routing` is `…AspNetCore.Routing`. */
function shortened(name: string): string {
  const dot = name.indexOf(".", name.length - LONGEST_NAME);
  const isAssembly = /^([A-Z]\w*\.)+[A-Z]\w*$/.test(name);
  return isAssembly && name.length > LONGEST_NAME && dot > 0 ? `…${name.slice(dot + 1)}` : name;
}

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
          {text && shortened(text)}
        </span>
      ))}
    </div>
  );
}
