"""The comparison of commit orders, for scripts/evaluate-order and scripts/bench."""
