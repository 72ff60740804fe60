"""Holds a trace of fixtures/accuracy against what the program measured itself."""

UNSAMPLED_KERNEL = "[kernel, not sampled]"


def shares_of_steps(top, measured):
    """For each step its share of all CPU, by the stopwatch and by its lens. `top` lists every function."""
    totals = {row["shortName"].partition("(")[0].strip(): row["total"] for row in reversed(top["functions"])}
    return {
        step: (ms / measured["cpuMs"], totals.get(step, 0) / top["total"])
        for step, ms in measured["steps"].items()
    }


def unsampled_kernel_share(top):
    return sum(row["total"] for row in top["functions"] if row["name"] == UNSAMPLED_KERNEL) / top["total"]


def misplaced_share(top, measured):
    """Half the sum of the differences, with the cost on no step as one more row.

    Time that the trace shows as unsampled kernel time is not misplaced, so it may fill steps that fall short.
    """
    excess = [lens - stopwatch for stopwatch, lens in shares_of_steps(top, measured).values()]
    over, under = sum(each for each in excess if each > 0), -sum(each for each in excess if each < 0)
    return max(over, under - unsampled_kernel_share(top))
