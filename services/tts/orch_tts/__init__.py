"""Speech synthesis with Piper, which is GPL software and so runs in a process of its own."""
