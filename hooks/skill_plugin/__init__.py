"""The generated copies of the learned skills, which are the same for every host."""
