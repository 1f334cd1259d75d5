"""Human evaluation: sheets out to judges, and their ratings back into `store.judgements`."""
