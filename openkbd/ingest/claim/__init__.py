"""Claim: taking up requests and documents, each exactly once."""
