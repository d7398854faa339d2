from hmas.harness.cli.main import main

main()
