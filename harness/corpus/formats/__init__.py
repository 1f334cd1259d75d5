"""One reader per file format. Each gives `Units`: what the file holds, before anything is cleaned or skipped."""
