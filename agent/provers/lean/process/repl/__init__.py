"""The fast stepper, on our own REPL."""
