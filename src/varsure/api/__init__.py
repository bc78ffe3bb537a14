"""Python's door to the services. Each function takes its command's flags as arguments."""
