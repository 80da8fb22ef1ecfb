"""The reader: what an utterance does, given the question before it (see README.md)."""
