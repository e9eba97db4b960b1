"""What the zygote sets up and reads once, and every batch inherits."""
