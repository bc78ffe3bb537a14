"""One module for each command. Its `run` takes a request and a listener, and gives the result."""
