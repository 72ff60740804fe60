"""Programs of one long file in which every function is hot, with lambdas, async, overloads and generics."""

from itertools import count
from string import Template

_CSHARP_MEMBERS = Template("""
    /// <summary>The price of the items that are in stock.</summary>
    public long Total$n(IReadOnlyList<Item> items, int limit = $n)
    {
        var inStock = items.Where(item => Hash(item.Id + $n) % 7 != 0).ToList();
        long total = 0;
        foreach (var item in inStock)
        {
            for (var step = 0; step < 400; step++)
                total += (item.Price * step + limit) % (step + 3);
        }
        return total + inStock.Sum(item => Hash(item.Price * $n));
    }

    public long Total$n(string code, Dictionary<string, Item> known)
    {
        if (!known.TryGetValue(code, out var item))
        {
            throw new ArgumentException($$"No item {{{code}}} in batch $n", nameof(code));
        }
        return Hash(item.Id) + Hash(code.Length + $n);
    }

    public async Task<long> Settle${n}Async(IEnumerable<Item> items, CancellationToken token)
    {
        await Task.Yield();
        long sum = 0;
        foreach (var item in items)
        {
            token.ThrowIfCancellationRequested(); // a batch can be long
            sum += item switch { { Price: > $n } => Hash(item.Price), _ => Hash(item.Id) };
        }
        return sum;
    }

    private static TSum Fold$n<T, TSum>(IEnumerable<T> values, TSum seed, Func<TSum, long, TSum> add)
        where T : notnull
    {
        long Weigh(T value) => Hash(value.GetHashCode() ^ $n);

        /* The order matters:
           sums are not commutative here. */
        foreach (var value in values)
            seed = add(seed, Weigh(value));
        return seed;
    }

    public long Checksum$n => Hash(_revision + $n);

    private async Task<long> Run$n(List<Item> items) =>
        Total$n(items) + Total$n("a", _known) + Checksum$n + await Settle${n}Async(items, default)
        + Fold$n(items, 0L, (sum, each) => sum + Hash(each));
""")
_CSHARP = Template("""using System.Diagnostics;

namespace Shop.Billing;

public sealed record Item(int Id, long Price);

public sealed class Ledger
{
    private readonly Dictionary<string, Item> _known = new() { ["a"] = new Item(1, 2) };
    private readonly int _revision = 3;

    private static long Hash(long value)
    {
        for (var round = 0; round < 3000; round++)
            value = (value * 31 + round) % 1000003;
        return value;
    }
$members
    public static async Task Main()
    {
        var (ledger, clock) = (new Ledger(), Stopwatch.StartNew());
        var items = new List<Item> { new(1, 30), new(2, 70) };
        while (clock.Elapsed.TotalSeconds < $seconds)
        {
$calls
        }
    }
}
""")
_TYPESCRIPT_MEMBERS = Template("""
  /** The price of the items that are in stock. */
  total$n(items: readonly Item[], limit = $n): number {
    const inStock = items.filter((item) => hash(item.id + $n) % 7 !== 0);
    let total = 0;
    for (const item of inStock) {
      for (let step = 0; step < 400; step++) {
        total += (item.price * step + limit) % (step + 3);
      }
    }
    return total + inStock.reduce((sum, item) => sum + hash(item.price * $n), 0);
  }

  async settle$n(items: Iterable<Item>, signal?: AbortSignal): Promise<number> {
    await Promise.resolve();
    let sum = 0;
    for (const { id, price } of items) {
      signal?.throwIfAborted(); // a batch can be long
      sum += price > $n ? hash(price) : hash(id);
    }
    return sum;
  }

  get checksum$n(): number {
    return hash(this.revision + $n);
  }
""")
_TYPESCRIPT_FUNCTIONS = Template("""
export function find$n(code: string): number;
export function find$n(code: number, known: Map<number, Item>): number;
export function find$n(code: string | number, known?: Map<number, Item>): number {
  if (typeof code === "string" && !/^[a-z'"]+$$/.test(code)) {
    throw new Error(`No item {$${code}} in batch $n`);
  }
  return hash(known?.size ?? 0) + hash(String(code).length + $n);
}

function fold$n<T extends Item, R>(values: T[], seed: R, add: (sum: R, each: number) => R): R {
  const weigh = (value: T) => hash(value.id ^ $n);
  /* The order matters:
     sums are not commutative here. */
  for (const value of values) {
    seed = add(seed, weigh(value));
  }
  return seed;
}

const run$n = async (ledger: Ledger, items: Item[]) => {
  const folded = fold$n(items, 0, (sum, each) => sum + hash(each));
  return folded + ledger.total$n(items) + find$n("a") + ledger.checksum$n + (await ledger.settle$n(items));
};
""")
_TYPESCRIPT = Template("""export interface Item {
  id: number;
  price: number;
}

function hash(value: number): number {
  for (let round = 0; round < 3000; round++) {
    value = (value * 31 + round) % 1000003;
  }
  return value;
}

export class Ledger {
  private readonly revision = 3;
$members}
$functions
async function main() {
  const [ledger, start] = [new Ledger(), Date.now()];
  const items = [{ id: 1, price: 30 }, { id: 2, price: 70 }];
  while (Date.now() - start < $seconds * 1000) {
$calls
  }
}

main();
""")


def csharp_program(lines, seconds=0):
    def program(groups):
        return _CSHARP.substitute(
            members=_repeated(_CSHARP_MEMBERS, groups),
            calls="\n".join(f"            await ledger.Run{n}(items);" for n in range(groups)),
            seconds=seconds,
        )

    return _at_least(lines, program)


def typescript_program(lines, seconds=0):
    def program(groups):
        return _TYPESCRIPT.substitute(
            members=_repeated(_TYPESCRIPT_MEMBERS, groups),
            functions=_repeated(_TYPESCRIPT_FUNCTIONS, groups),
            calls="\n".join(f"    await run{n}(ledger, items);" for n in range(groups)),
            seconds=seconds,
        )

    return _at_least(lines, program)


def _repeated(template, times):
    return "".join(template.substitute(n=n) for n in range(times))


def _at_least(lines, program):
    return next(text for text in map(program, count(1)) if text.count("\n") >= lines)
