/** A name in a row. Where it must be cut, an overload keeps what tells it from the others. */
import type { Overload } from "./overloads";

interface Props {
  name: string;
  overload?: Overload;
  isOwn?: boolean;
}

export function FunctionName({ name, overload, isOwn }: Props) {
  return (
    <span class={isOwn ? "function-name own" : "function-name"}>
      {overload ? (
        <>
          <span class="owner">{overload.owner}</span>
          <span>{overload.method.slice(0, -1)}</span>
          <span class="opening">(</span>
          {overload.shared && <span class="shared">{overload.shared}</span>}
          <span class="distinct">{overload.distinct}</span>
        </>
      ) : (
        <span>{name}</span>
      )}
    </span>
  );
}
