"""All that only the rebuild of the two papers uses: their data, their claims and the PDF."""
