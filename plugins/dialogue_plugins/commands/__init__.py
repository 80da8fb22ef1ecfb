"""Running a bot from the command line, and the options that commands share."""
