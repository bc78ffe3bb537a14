"""One module for each subcommand of `varsure`."""
