workflow:
  name: feature
  description: Add a feature to an existing code base

sequence:
  - step: 1
    name: Scope
    agent: director
    creates: scope.md
    instructions: >-
      Say what the feature must do, what it must not touch, and how to tell that it is done.
  - step: 2
    name: Interface design
    agent: designer
    creates: ui-spec.md
    depends_on: [1]
    optional: true
    instructions: >-
      Describe what changes for the user, including empty and error states.
  - step: 3
    name: Technical plan
    agent: engineer
    creates: plan.md
    depends_on: [1]
    instructions: >-
      Read the code that will change. List the edits, the risks and any migration, and record the decisions.
  - step: 4
    name: Implementation
    agent: engineer
    depends_on: [2, 3]
    instructions: >-
      Make the change with its tests, and update the docs that it outdates.
  - step: 5
    name: Verification
    agent: tester
    creates: test-report.md
    depends_on: [4]
    instructions: >-
      Check the feature against its scope, and what lies near it for regressions.
