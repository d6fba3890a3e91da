"""What happens at each moment of a session, in no host's spelling."""
