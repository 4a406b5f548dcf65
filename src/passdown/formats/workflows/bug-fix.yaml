workflow:
  name: bug-fix
  description: Reproduce, understand, fix and verify a bug

sequence:
  - step: 1
    name: Reproduce
    agent: tester
    creates: reproduction.md
    instructions: >-
      Find the shortest steps that show the bug. Record what was expected and what happened as a failure.
  - step: 2
    name: Diagnose
    agent: engineer
    creates: diagnosis.md
    depends_on: [1]
    instructions: >-
      Find the cause, and other places with the same kind of fault. Record what you ruled out.
  - step: 3
    name: Fix
    agent: engineer
    depends_on: [2]
    instructions: >-
      Write a test that fails, then fix the cause.
  - step: 4
    name: Verify
    agent: tester
    depends_on: [3]
    instructions: >-
      Repeat the reproduction and run the tests. Resolve the failure only if both pass.
