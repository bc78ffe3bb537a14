"""The replication paper: Typst templates, and the results that fill them."""
