"""What a note says happened to each drug.

Rules find cues in a sentence. Cues that stand side by side form a chain, which says one thing: "has not been started".
A chain binds to the drug after it, or else to the one before, and drugs in a list share it. A drug's chains are weighed
in order, and a heading speaks for the drugs that have none.
"""
