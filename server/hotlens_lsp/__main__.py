from hotlens_lsp.main import main

main()
