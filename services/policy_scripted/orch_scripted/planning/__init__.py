"""Where to put the hand, worked out from collision geometry."""
