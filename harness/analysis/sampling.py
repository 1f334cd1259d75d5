"""What a test set was drawn in, and so what is resampled: whole documents, or single segments."""

NO_DOCUMENTS = (
    "--resample documents needs a test set of two or more documents, and this one does not name them; "
    "give references that do, such as a table with a document column, or use --resample auto"
)
