"""What every orch service shares: the wire format, the interfaces, serving and batching."""
