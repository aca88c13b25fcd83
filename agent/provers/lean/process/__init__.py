"""How a step is run, cached and recovered, on either stepper."""
