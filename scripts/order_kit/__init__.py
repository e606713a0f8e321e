"""The parts of scripts/evaluate-order."""
