"""Closed-loop behaviours: generators that yield actions and then see the next scene."""
