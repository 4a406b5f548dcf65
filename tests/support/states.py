"""Ways to fill a memory, and to compare two."""

import subprocess
import sys

from passdown.base.values import plain

# Prints each note's text once its write is acknowledged, and goes on after a refusal.
WRITER = """
import os, sys, time
from passdown import Passdown, StoreError
with Passdown.open('.') as memory:
    for n in range(int(sys.argv[2])):
        text = f'writer {sys.argv[1]} {os.getpid()} note {n}'
        try:
            memory.notes.add('fact', text)
            print(text, flush=True)
        except StoreError:
            time.sleep(0.3)
"""


def write_a_bit_of_everything(memory):
    task = memory.tasks.create("auth", "Implement JWT\n\n## with 🎉", exit_criteria=["Tests pass", "Docs"])
    child = memory.tasks.create("keys", "Rotate keys", parent=task.id, blocked_by=[task.id])
    old = memory.notes.add("decision", "Sign with HS256", task=task.id)
    memory.notes.add("decision", "Sign with RS256", why="Others verify", supersedes=old.id, files=["auth.py"])
    memory.notes.resolve(memory.notes.add("failure", "Login loops").id, "Fixed")
    memory.notes.add("failure", "Login loops")
    memory.forget(memory.notes.add("fact", "To be erased").id)
    memory.tasks.check(task.id, 1)
    memory.tasks.complete_stage(task.id, "Planning", ["plan.md"])
    memory.tasks.update(child.id, unblock=[task.id], status="blocked")
    memory.claim(task.id)
    memory.release(task.id)
    memory.roles.save(
        "engineer", confirmed_scope=["a", "b"], active_files=["a.py", "b.py"], raw="Test it", handoff_to="tester"
    )
    memory.roles.save("engineer", confirmed_scope=["b"], active_files=["b.py"])
    memory.workflows.step(memory.workflows.start("bug-fix", "Fix the todo app, built with Django").id, 1)


def state_of(memory):
    tasks = sorted(memory.tasks.list(all=True), key=lambda task: task.id)
    return plain(
        {
            "notes": memory.notes.list(all=True),
            "tasks": tasks,
            "roles": memory.roles.list(),
            "workflows": memory.workflows.list(all=True),
        }
    )


def writers(repo, how_many, writes):
    return [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, str(n), str(writes)], cwd=repo.path, stdout=subprocess.PIPE, text=True
        )
        for n in range(how_many)
    ]
