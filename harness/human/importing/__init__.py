"""Ratings from spreadsheets: file -> `tables` -> `columns` -> `ratings` -> the store.

`importer` runs those steps, each of which imports only the ones before it. All of them read a sheet against
a `context`, with the parsers in `words`.
"""
