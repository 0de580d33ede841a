"""What speaking the instructions cost, and which stage lost each episode."""
