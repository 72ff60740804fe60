"""The GC's events about heap sizes and joins. Sources: ClrEtwAll.man and gc.cpp in dotnet/runtime."""

from hotlens.binary.layout import Field, Layout

GENERATIONS = 5  # 0, 1, 2, the large object heap and, from .NET 5, the pinned one
ALLOCATED_INTO = (0, 3, 4)

HEAP_STATS = Layout(
    **{f"{figure}{generation}": Field.U64 for generation in range(4) for figure in ("size", "promoted")},
    finalization_size=Field.U64,
    finalization_count=Field.U64,
    pinned_objects=Field.U32,
    sync_blocks=Field.U32,
    handles=Field.U32,
    clr_instance=Field.U16,
    size4=Field.U64,
    promoted4=Field.U64,
)

COMPACTED_MECHANISM = 0x2

# Versions before 3 have other layouts, which differ between builds of .NET Framework 4.0 and 4.5.
PER_HEAP_HISTORY_VERSION = 3
PER_HEAP_HISTORY = Layout(
    clr_instance=Field.U16,
    **{f"allocator{n}": Field.POINTER for n in range(6)},
    **{f"decision{n}": Field.U32 for n in range(5)},
    heap=Field.U32,
    extra_commit=Field.POINTER,
    generations=Field.U32,
    **{
        f"{figure}{generation}": Field.POINTER
        for generation in range(GENERATIONS)
        for figure in (
            *("before", "free_list_before", "free_objects_before"),
            *("after", "free_list_after", "free_objects_after"),
            *("arrived", "pinned_survivors", "other_survivors", "budget"),
        )
    },
)

JOIN = Layout(heap=Field.U32, is_end=Field.U32, type=Field.U32, clr_instance=Field.U16, stage=Field.U32)
JOIN_LAST, JOIN_WAIT, JOIN_RESTART, JOIN_FIRST = range(4)

# By id. The runtime only ever appends to them.
STAGES = (
    *("init_cpu_mapping", "done", "generation_determined", "begin_mark_phase", "scan_dependent_handles"),
    *("rescan_dependent_handles", "scan_sizedref_done", "null_dead_short_weak", "scan_finalization"),
    *("null_dead_long_weak", "null_dead_syncblk", "decide_on_compaction", "rearrange_segs_compaction"),
    *("adjust_handle_age_compact", "adjust_handle_age_sweep", "begin_relocate_phase", "relocate_phase_done"),
    *("verify_objects_done", "start_bgc", "restart_ee", "concurrent_overflow", "suspend_ee"),
    *("bgc_after_ephemeral", "allow_fgc", "bgc_sweep", "suspend_ee_verify", "restart_ee_verify"),
    *("set_state_free", "update_card_bundle", "after_absorb", "verify_copy_table", "after_reset"),
    *("after_ephemeral_sweep", "after_profiler_heap_walk", "minimal_gc", "after_commit_soh_no_gc"),
    *("expand_loh_no_gc", "final_no_gc", "disable_software_write_watch", "merge_temp_fl"),
    "bridge_processing",
)
BACKGROUND_STAGES = (
    *("restart_ee", "concurrent_overflow", "suspend_ee", "bgc_sweep", "set_state_free", "after_absorb"),
    *("after_reset", "after_ephemeral_sweep"),
)
"""Only the threads of background GCs meet in these."""

BULK_TYPE = 15
COSTLY_EVENTS = {
    BULK_TYPE: "bulk type",
    **dict.fromkeys((16, 17, 18, 19), "heap dump"),
    21: "survival",
    22: "movement",
}
