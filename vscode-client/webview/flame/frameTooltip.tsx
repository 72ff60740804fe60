/** A frame's stack context. The stack shows at once, and the figures when the server has them. */
import { useQuery } from "../host";
import type { CallShare } from "../../src/server/protocol";
import { Point, Tooltip } from "../widgets";
import { changeOf, Frame, pathOf, stackOf } from "./frames";

const FRAMES = 5;
const NEIGHBOURS = 3;

function Neighbours({ title, rows, count }: { title: string; rows: CallShare[]; count: number }) {
  return count === 0 ? null : (
    <>
      <h3>{count > NEIGHBOURS ? `${title} · top ${NEIGHBOURS} of ${count}` : title}</h3>
      {rows.slice(0, NEIGHBOURS).map(({ shortName, label }) => (
        <div class="pair">
          <span>{shortName}</span>
          <span class="muted">{label}</span>
        </div>
      ))}
    </>
  );
}

export function FrameTooltip({
  frame,
  at,
  asked,
}: {
  frame: Frame;
  at: Point;
  asked: { inverted: boolean };
}) {
  const answer = useQuery("stackContext", frame.parent ? { ...asked, path: pathOf(frame) } : null);
  const context = answer.isBusy ? undefined : answer.data;
  const others = stackOf(frame).slice(0, -1).reverse();
  return (
    <Tooltip at={at}>
      <div class="name">{context?.function.name ?? frame.name}</div>
      {context && (
        <dl>
          <dt>This frame</dt>
          <dd>
            <b>{context.frame?.label}</b>
          </dd>
          {changeOf(frame) && [<dt>Change</dt>, <dd>{changeOf(frame)}</dd>]}
          <dt>All its frames</dt>
          <dd>{context.function.label}</dd>
          {context.function.module && [<dt>Module</dt>, <dd>{context.function.module}</dd>]}
        </dl>
      )}
      {context?.remark && <p class="muted">{context.remark}</p>}
      {others.length > 0 && <h3>{asked.inverted ? "On its way to" : "Stack, innermost first"}</h3>}
      {others.slice(0, FRAMES).map(({ name }) => (
        <div class="pair">
          <span>{name}</span>
        </div>
      ))}
      {others.length > FRAMES && <div class="muted">and {others.length - FRAMES} more</div>}
      {context && (
        <>
          <Neighbours title="Callers" rows={context.callers} count={context.callerCount} />
          <Neighbours title="Callees" rows={context.callees} count={context.calleeCount} />
          <p class="muted">
            {context.location ? "Click for the source" : "No source found for it"} · double-click to zoom
          </p>
        </>
      )}
    </Tooltip>
  );
}
