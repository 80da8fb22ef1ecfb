"""The process's threads, logs, heap and file watching."""
