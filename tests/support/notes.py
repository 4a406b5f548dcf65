"""Notes that the tests of several harnesses start from."""


def crowd_the_brief(repo):
    """So that the failure and the fact can reach an agent only just in time."""
    repo.settings("budget = 300\nrefuse_excluded = true\n")
    repo.run("note", "exclusion", "Legacy code is frozen", "--file", "legacy/")
    with repo.open() as memory:
        memory.notes.add("failure", "Clock skew rejects fresh logins", files=["auth.py"])
        memory.notes.add("fact", "The invoice exporter rounds cents half up")
        for n in range(12):
            memory.notes.add("constraint", f"Filler rule number {n} that takes up the budget")
