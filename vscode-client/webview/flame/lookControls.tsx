/** The controls above the graph. */
import { ComponentChildren } from "preact";
import type { Selecting } from "../selection";
import { Chip, Toggle } from "../widgets";
import { Look, Looking, NO_IDS, UNZOOMED } from "./look";

export function LookControls(props: { looking: Looking; selecting: Selecting; children: ComponentChildren }) {
  const [{ look, part, change }, { filter, select }] = [props.looking, props.selecting];
  const { fold, focus } = look;
  return (
    <div class="bar look">
      <span class="segments">
        <Toggle
          text="Graph"
          hint="As a flame graph"
          isOn={!look.isTree}
          onChange={() => change({ isTree: false })}
        />
        <Toggle text="Tree" hint="As a call tree" isOn={look.isTree} onChange={() => change({ isTree: true })} />
      </span>
      <Toggle
        text="Inverted"
        hint="From the code that ran to its callers"
        isOn={look.inverted}
        onChange={(inverted) => change({ ...UNZOOMED, inverted })}
      />
      <select
        aria-label="Group by"
        value={look.group}
        onChange={(event) => change({ ...NO_IDS, group: event.currentTarget.value as Look["group"] })}
      >
        <option value="function">By function</option>
        <option value="namespace">By namespace</option>
        <option value="module">By module</option>
        <option value="package">By package</option>
      </select>
      <Toggle
        text="Only my code"
        hint="Keep the workspace's functions and what they call directly"
        isOn={look.onlyMine}
        onChange={(onlyMine) => change({ ...UNZOOMED, chosen: null, onlyMine })}
      />
      <Toggle
        text="Raw stacks"
        hint="As recorded, with start-up frames and every unnamed one. The lenses follow."
        isOn={filter.rawStacks ?? false}
        onChange={(rawStacks) => {
          change(UNZOOMED);
          select({ rawStacks });
        }}
      />
      {props.children}
      {focus && <Chip text={`Focus: ${focus[1]}`} onRemove={() => change({ ...UNZOOMED, focus: null })} />}
      {fold.map((named) => (
        <Chip
          text={`Folded: ${named[1]}`}
          onRemove={() => change({ ...UNZOOMED, chosen: null, fold: fold.filter((each) => each !== named) })}
        />
      ))}
      {(look.zoom.length > 0 || (!look.isTree && part[1] - part[0] < 1)) && (
        <Chip text="Zoom" onRemove={() => change({ zoom: [] })} />
      )}
    </div>
  );
}
