"""The reference policy: it reads the instruction, and acts from the privileged scene."""
