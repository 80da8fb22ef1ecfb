"""Finding the values in Japanese and English text: each is read whole, or not at all.

`scan` finds the numbers, durations, dates and times in a text, and `spans` reads the words that a
model points at. Both go through `numerals`, `terms` and `expressions`, in that order.
"""
