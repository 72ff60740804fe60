from hotlens.cli.main import main

main()
