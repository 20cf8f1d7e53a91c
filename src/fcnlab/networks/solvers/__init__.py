"""What only makes the networks fast to estimate. No chapter needs to read it."""
