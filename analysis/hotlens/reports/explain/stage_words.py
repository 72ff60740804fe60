"""What a server GC's threads do on their way to each join. The runtime names a join after what follows it, or
after nothing that its users know."""

_STAGES_BY_WORK = {
    "starting": ("init_cpu_mapping",),
    "choosing what to collect": ("generation_determined",),
    "preparing to mark": ("begin_mark_phase",),
    "marking live objects": (
        "scan_sizedref_done",
        "scan_dependent_handles",
        "rescan_dependent_handles",
        "null_dead_short_weak",
        "bridge_processing",
        "concurrent_overflow",
    ),
    "handling weak references and finalizers": (
        "scan_finalization",
        "null_dead_long_weak",
        "null_dead_syncblk",
    ),
    "planning where survivors go": ("decide_on_compaction", "begin_relocate_phase"),
    "updating references to survivors": ("relocate_phase_done",),
    "compacting the heap": ("rearrange_segs_compaction", "adjust_handle_age_compact"),
    "sweeping up dead objects": ("adjust_handle_age_sweep",),
    "starting a background GC": ("start_bgc", "bgc_after_ephemeral", "restart_ee"),
    "working on a background GC": (
        "suspend_ee",
        "allow_fgc",
        "bgc_sweep",
        "set_state_free",
        "after_absorb",
        "after_reset",
        "after_ephemeral_sweep",
        "disable_software_write_watch",
    ),
    "finding references from old objects": ("update_card_bundle",),
    "verifying the heap": (
        "verify_objects_done",
        "verify_copy_table",
        "suspend_ee_verify",
        "restart_ee_verify",
    ),
    "showing the heap to a profiler": ("after_profiler_heap_walk",),
    "preparing a no-GC region": ("minimal_gc", "after_commit_soh_no_gc", "expand_loh_no_gc", "final_no_gc"),
    "changing the number of heaps": ("merge_temp_fl",),
    "finishing": ("done",),
}
WORK_BEFORE = {stage: work for work, stages in _STAGES_BY_WORK.items() for stage in stages}


def stage_label(stage: str | None) -> str | None:
    """As in `marking live objects (scan_dependent_handles)`. A newer runtime's join has only its name."""
    return f"{WORK_BEFORE[stage]} ({stage})" if stage in WORK_BEFORE else stage


def stage_moment(stage: str, is_in_join: bool) -> str:
    """As in `while marking live objects (before scan_dependent_handles)`."""
    plainly, by_name = ("after", f"in {stage}") if is_in_join else ("while", f"before {stage}")
    return f"{plainly} {WORK_BEFORE[stage]} ({by_name})" if stage in WORK_BEFORE else by_name
