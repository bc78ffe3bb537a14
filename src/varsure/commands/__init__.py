"""The terminal: flags, printing, and the interview of `varsure ask`."""
