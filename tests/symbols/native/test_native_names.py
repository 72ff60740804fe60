"""The overlay of native names, against a plain walk of each stack."""

import random

import numpy as np
import pytest

from hotlens.model.native import ImageNames, Level, NativeFunction, image_of_frames
from hotlens.model.stacks import Role
from hotlens.model.validation import validate
from hotlens.symbols.native.naming import with_native_names
from tests.support.paths import FIXTURES
from tests.support.sessions import parsed


def frames_of(trace, stack):
    return [*frames_of(trace, trace.stacks.parent[stack]), trace.stacks.frame[stack]] if stack > 0 else []


def spelled(trace, frame):
    frames = trace.frames
    return trace.functions[frames.function[frame]].name, frames.role[frame], frames.line[frame]


def plainly_named(trace, image_of_frame, chains, stack):
    named, path, frames = [], frames_of(trace, stack), trace.frames
    for frame, callee in zip(path, [*path[1:], None], strict=False):
        calls = callee is not None and frames.role[callee] != Role.ADDED
        calls = calls and not frames.address[callee] < 0 <= frames.address[frame]
        chain = chains.get(image_of_frame[frame], {}).get(frames.offset[frame] - calls, ())
        role = frames.role[frame]
        named += [(level.function.name, role, level.line) for level in chain[:1]] or [spelled(trace, frame)]
        named += [(level.function.name, Role.ADDED, level.line) for level in chain[1:] if role != Role.FOLDED]
    return named


@pytest.mark.parametrize("name", ["gc/pauses.etl", "etl/reuse.etl", "shop/node24-shop.v8.log.gz"])
def test_every_stack_of_every_table(name):
    trace, chance = parsed(FIXTURES / name), random.Random(3)
    image_of_frame = image_of_frames(trace)
    chains = {
        module: {
            offset - back: tuple(
                Level(NativeFunction(chance.choice("abcd")), chance.randint(1, 3))
                for _ in range(chance.randint(0, 3))
            )
            for offset in trace.frames.offset[image_of_frame == module].tolist()
            for back in (0, 1)
        }
        for module in set(image_of_frame.tolist()) - {-1}
    }
    named = with_native_names(trace, [ImageNames(*each) for each in chains.items()])
    validate(named)
    assert len(named.functions) > len(trace.functions)
    tables = list(zip((*trace.metrics, trace.schedule), (*named.metrics, named.schedule), strict=True))
    for old, new in (pair for pair in tables if pair[0]):
        for before, after in np.unique([old.stack, new.stack], axis=1).T:
            assert (before < 0) == (after < 0)
            expected = plainly_named(trace, image_of_frame, chains, before)
            assert [spelled(named, frame) for frame in frames_of(named, after)] == expected
