"""The HTTP channel: a REST API, a WebSocket, a chat page and metrics, as a client of the bot."""
