"""Reading history, and taking changes back."""
