"""From a file to named columns of cells, and from cells to numbers and labels."""
