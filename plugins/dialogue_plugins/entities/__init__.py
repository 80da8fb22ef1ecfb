"""Finding numbers, durations, dates, times and listed values in Japanese and English text."""
