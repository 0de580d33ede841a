"""Camera frames, with the very pixels that MuJoCo draws."""
