"""What an ETL's I/O events may lack, and how to record them in full."""

from hotlens.model.notes import Note, counted


def unnamed_files(count: int, operations: int) -> Note:
    return Note(
        "unnamed-files",
        f"The file is unknown for {count:,} of {counted(operations, 'I/O operation')}. They stay in the "
        "totals. Files that were already open are named only if DISK_IO is on, which circular recordings "
        "often omit.",
        "Record with xperf -on PROC_THREAD+LOADER+FILE_IO+FILE_IO_INIT+DISK_IO+FILENAME, or with "
        "PerfView /KernelEvents=Default+FileIOInit+FileIO collect, and let the tool stop the session.",
        count,
    )


def no_io_stacks(count: int, of_disk: bool) -> Note:
    flags, events = (
        ("DISK_IO_INIT", "DiskReadInit+DiskWriteInit")
        if of_disk
        else ("FILE_IO+FILE_IO_INIT", "FileRead+FileWrite")
    )
    return Note(
        "no-io-stacks",
        f"No stack was recorded for the {counted(count, 'I/O transfer')}, so they are on no lens.",
        f"Stack walks are opt-in: xperf -on PROC_THREAD+LOADER+DISK_IO+{flags} -stackwalk {events}, or "
        "PerfView /KernelEvents=Default+FileIOInit+FileIO collect.",
        count,
    )
