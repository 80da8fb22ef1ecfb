"""ZeroMQ and msgpack."""
