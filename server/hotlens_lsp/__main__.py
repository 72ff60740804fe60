import sys

from hotlens.session.head_start import start_reader

# The reader takes as long to import as the server does, so both start at once.
if "--expect-trace" in sys.argv:
    start_reader()

from hotlens_lsp.main import main

main()
