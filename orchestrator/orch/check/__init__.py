"""The conformance suite: whether a server keeps the protocol, and what to fix if not."""
