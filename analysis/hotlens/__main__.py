from hotlens.cli.start import main

main()
