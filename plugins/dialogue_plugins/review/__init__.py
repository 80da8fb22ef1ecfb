"""`dialogue review`: find the stored turns that went wrong, and teach the bot from them."""
