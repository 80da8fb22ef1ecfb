"""One turn, from the front of its session's queue to its stored reply."""
