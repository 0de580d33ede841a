"""OpenVLA behind the Policy interface."""
