"""Labels and slots for several languages and tasks from one network, after Masumura et al."""
