"""A GRU Seq2Seq with Luong attention that writes small-talk replies."""
