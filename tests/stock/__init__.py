"""Stock LIBERO, driven as OpenVLA's evaluation drives it. It imports nothing of the simulator's."""
