"""The stepper for any release, on the language server of Lean."""
