"""The tables of a report, as blocks that any format can draw."""
