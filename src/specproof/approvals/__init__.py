"""Stored approvals, and the detection of drift from them."""
