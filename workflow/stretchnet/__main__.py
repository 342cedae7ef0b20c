from stretchnet.commands.main import main

main()
