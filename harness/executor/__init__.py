"""Run jobs in threads, or on a Dask cluster, at most once each."""
