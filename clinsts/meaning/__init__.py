"""What a sentence says, as far as word lists can tell, and how two sentences differ in it."""
