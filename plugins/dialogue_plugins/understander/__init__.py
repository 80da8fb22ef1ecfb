"""Labels, slots and scope for each utterance, from a model trained on the user's examples."""
