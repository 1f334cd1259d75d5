"""The second step of an import: what each column holds, in a table that harness did not export."""
