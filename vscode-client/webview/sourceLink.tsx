/** Links from the page to a line of the workspace. */
import type { Location } from "../src/server/protocol";
import { printable } from "../src/text";
import { post } from "./host";

/** The place is asked for at the click, so that it is right after edits. */
export function openSource(asked: Promise<Location | null | undefined>): void {
  void asked.then((location) => location && post({ kind: "location", location }));
}

function fileOf({ uri }: Location): string {
  return printable(decodeURIComponent(uri.slice(uri.lastIndexOf("/") + 1)));
}

/** As in `Orders.cs:12`. */
export function placeOf(location: Location | null): string | null {
  return location && `${fileOf(location)}:${location.range.start.line + 1}`;
}

/** In a table the row takes the keys, so the link is no stop for Tab. */
export function SourceLink(props: { location: Location | null; onOpen: () => void; isInTable?: boolean }) {
  if (!props.location) {
    return null;
  }
  return (
    <button class="link source" tabIndex={props.isInTable ? -1 : 0} onClick={props.onOpen}>
      {placeOf(props.location)}
    </button>
  );
}
