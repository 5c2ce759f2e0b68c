"""Who acted: pods, their runs, and the author of each record."""
