"""The responder that makes small talk with a trained Seq2Seq."""
