"""The parts of scripts/torture. docs/guarantees.md says what it does, and what that proves."""
