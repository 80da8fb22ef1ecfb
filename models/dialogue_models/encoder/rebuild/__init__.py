"""How the encoder's weights are made from public models and data."""
