workflow:
  name: orchestration
  description: Carry one feature through specialised agents, stage by stage

sequence:
  - step: 1
    name: Context Loading
    agent: context-scout
    instructions: >-
      Find the standards to follow and the source to read. Add them to the task as context files and reference files.
  - step: 2
    name: Architecture Analysis
    agent: architecture-analyzer
    depends_on: [1]
    instructions: >-
      Set the bounded context, the module and the vertical slice on the task. Record the decisions and any contracts.
  - step: 3
    name: Task Planning
    agent: task-manager
    creates: task.json
    depends_on: [2]
    instructions: >-
      Split the work into small subtasks with clear dependencies and exit criteria.
  - step: 4
    name: Implementation
    agent: coder-agent
    depends_on: [3]
    instructions: >-
      Implement the subtasks to the standards and contracts. Add each file that you create to the task.
  - step: 5
    name: Validation
    agent: test-engineer
    depends_on: [4]
    instructions: >-
      Test the files that were created, and tick each exit criterion that is met.
