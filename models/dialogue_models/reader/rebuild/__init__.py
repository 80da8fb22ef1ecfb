"""Training the reader: `python -m dialogue_models.reader.rebuild DATA_FOLDER`."""
