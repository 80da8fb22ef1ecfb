"""What an utterance means in its conversation. All of it runs in `refine`."""
