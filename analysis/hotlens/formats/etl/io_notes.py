"""What an ETL's I/O events may lack, and how to record them in full."""

from hotlens.model.notes import Note, counted
from hotlens.recipes.tools import see_recipe


def unnamed_files(count: int, operations: int) -> Note:
    return Note(
        "unnamed-files",
        f"The file is unknown for {count:,} of {counted(operations, 'I/O operation')}. They stay in the "
        "totals. Files that were already open are named only if DISK_IO is on, which circular recordings "
        "often omit.",
        f"Record with DISK_IO on, and let the tool stop the session. {see_recipe('io')}",
        count,
    )


def no_io_stacks(count: int, of_disk: bool) -> Note:
    events = "DiskReadInit and DiskWriteInit" if of_disk else "FileRead and FileWrite"
    return Note(
        "no-io-stacks",
        f"No stack was recorded for the {counted(count, 'I/O transfer')}, so they are on no lens.",
        f"Stack walks are opt-in, here for {events}. {see_recipe('io')}",
        count,
    )
