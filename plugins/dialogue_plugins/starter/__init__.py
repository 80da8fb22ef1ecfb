"""`dialogue init`: a new bot from the example, the user's files or a Rasa project."""
