"""The first step of an import: from files to tables with headings."""
