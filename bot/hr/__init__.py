"""What keeps the answers true: change notices, reminders, feedback, hand-over, approved answers and gaps."""
