workflow:
  name: new-project
  description: From an idea to a tested first version

sequence:
  - step: 1
    name: Project brief
    agent: analyst
    creates: project-brief.md
    instructions: >-
      State the problem, who has it, what success looks like and what is out of scope. List the open questions.
  - step: 2
    name: Requirements
    agent: pm
    creates: prd.md
    depends_on: [1]
    instructions: >-
      Turn the brief into features in order of priority, each with acceptance criteria that can be tested.
  - step: 3
    name: Interface design
    agent: designer
    creates: ui-spec.md
    depends_on: [2]
    condition: the project has a user interface
    instructions: >-
      Describe each screen and flow, with its empty, loading and error states.
  - step: 4
    name: Architecture
    agent: architect
    creates: architecture.md
    depends_on: [2]
    instructions: >-
      Choose the stack, the data model and the interfaces between parts. Record each choice as a decision, with its reason.
  - step: 5
    name: Implementation
    agent: engineer
    creates: src/
    depends_on: [3, 4]
    instructions: >-
      Build the features in order of priority, with their tests. Record any departure from the architecture.
  - step: 6
    name: Verification
    agent: tester
    creates: test-report.md
    depends_on: [5]
    instructions: >-
      Check every acceptance criterion against the running product. Record each failure with the steps to reproduce it.
