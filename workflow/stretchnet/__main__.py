from stretchnet.cli.main import main

main()
