"""The client socket: checking, queueing and answering messages."""
