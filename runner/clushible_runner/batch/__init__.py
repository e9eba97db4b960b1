"""One attempt at some hosts, in a fork of the zygote."""
