"""The one process that runs the site's callbacks, with the results of all batches in one order."""
