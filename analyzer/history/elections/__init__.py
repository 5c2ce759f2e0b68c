"""Each lock's story: who led, who waited, and how each term ended."""
