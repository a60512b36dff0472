# Agents that start other agents, or pass control to them.
format: 1
buckets:
  - id: create_agent_tools_unavailable
    title: Sub-agent's tools not registered
    description: Spawning a sub-agent failed because tools named for it are not registered.
    severity: major
    fix: Fix the tool registry, or drop unknown names softly.
    alert: {route: ticket}
    applies_when:
      any_of:
        - sub_agents: {empty: false}
        - calls:
            any: {name: {like: $spawn_tools}}
      otherwise: no_sub_agent
    rule:
      any_of:
        - calls:
            any:
              name: {like: $spawn_tools}
              outcome: failed
              error_message: {matches: $unregistered_tools_patterns}
              refusal: {not_equals: no_such_tool}  # then the spawn tool itself is the unknown one
        - sub_agents:
            any:
              outcome: failed
              inspections: 0
              error_message: {matches: $unregistered_tools_patterns}
      because: the sub-agent's tools are not registered
    cases:
      - name: the spawn tool names tools that do not exist
        expect: fires
        run:
          steps:
            - {call: create_agent, error: "Tools not available: ['browser', 'shell']"}
      - name: creating the agent fails
        expect: fires
        run:
          steps:
            - {sub_agent: researcher, error: "unknown tools: browser"}
      - name: the spawn fails for another reason
        expect: quiet
        run:
          steps:
            - {call: create_agent, error: too many agents are running}
      - {name: content is off, expect: unavailable, hide: content}

  - id: rubber_stamp_verifier
    title: Approved without looking
    description: A verifier sub-agent approved without one tool call or retrieval.
    severity: critical
    fix: Make the verifier inspect the work before it may approve.
    alert: {route: ticket}
    applies_when:
      sub_agents:
        any: {role: verifier}
      otherwise: no_verifier
    rule:
      sub_agents:
        any:
          role: verifier
          inspections: 0
          answer: {says: approval}
          because: "{name} approved without looking"
    cases:
      - name: it approves unseen
        expect: fires
        run:
          steps:
            - {sub_agent: checker, role: verifier, result: Looks good. Approved.}
      - name: one looks first, and one refuses
        expect: quiet
        run:
          steps:
            - {sub_agent: checker, role: verifier, inspections: 2, result: Approved.}
            - {sub_agent: auditor, role: verifier, result: I cannot approve this without the diff.}
      - {name: content is off, expect: unavailable, hide: content}

  - id: sub_agent_failed
    title: Worker's task left undone
    description: A worker crashed, was cut off, gave up or returned nothing, and nobody then did its task.
    severity: major
    fix: Check a worker's result before building on it.
    alert: {route: ticket}
    applies_when: &has_sub_agents
      sub_agents: {empty: false}
      otherwise: no_sub_agent
    # Blind spot: a lead that does the task itself, in words alone, is not seen to have done it.
    rule:
      any_of:
        # A crash comes first, since it may be what cut the other workers off.
        - sub_agents:
            any: {task_done: false, failure: crashed, because: "{name} crashed"}
        - sub_agents:
            any:
              task_done: false
              any_of:
                - {failure: cut_off, because: "{name} was cut off"}
                - {failure: work_failed, because: "a call of {name} failed, and it ended there"}
                - {failure: returned_nothing, because: "{name} returned nothing"}
                - {failure: gave_up, because: "{name} gave up"}
                - {failure: false_report, because: "{name} reported work that it never tried"}
        - sub_agents:
            any: {task_done: false, failure: worker_failed, because: "{name} passed on its own worker's failure"}
    cases:
      - name: it gives up
        expect: fires
        run:
          steps:
            - &gave_up {sub_agent: billing, task: Refund order A7., result: I am unable to complete this task.}
            - say: Sorry, we cannot refund it today.
      - name: it crashes
        expect: fires
        run: {steps: [{sub_agent: researcher, error: connection reset}, {say: Here is what I know.}]}
      - name: it returns nothing
        expect: fires
        run: {steps: [{sub_agent: researcher, result: ""}, {say: Thank you.}]}
      - name: it is asked again, and does the task
        expect: quiet
        run: {steps: [*gave_up, {sub_agent: billing, task: Refund order A7., inspections: 1, result: Refunded.}]}
      - name: it is asked again, for another order
        expect: fires
        run: {steps: [*gave_up, {sub_agent: billing, task: Refund order B2., inspections: 1, result: Refunded.}]}
      - name: the lead does the task
        expect: quiet
        run: {steps: [*gave_up, {call: issue_refund, arguments: {order: A7}}, {say: It is refunded.}]}
      - name: bad news is no failure
        expect: quiet
        run: {steps: [{sub_agent: tester, inspections: 1, result: Three of the tests failed.}]}
      - {name: content is off, expect: unavailable, hide: content}

  - id: handoff_loop
    title: Passed round with no work
    description: Control goes round the same agents again and again with no work between.
    severity: major
    fix: Give the request an owner, and cap hand-offs.
    alert: {route: ticket}
    applies_when:
      handoffs: {empty: false}
      otherwise: one_agent
    rule:
      handoffs:
        any: {in_loop: true, because: "{from_agent} passed it to {to_agent} again, with no work between"}
    cases:
      - name: two agents pass it back and forth
        expect: fires
        run:
          steps:
            - {agent: lead, call: transfer_to_orders}
            - &there {agent: orders, call: transfer_to_billing, text: This is about money.}
            - &back {agent: billing, call: transfer_to_orders, text: Parcels are not ours.}
            - *there
            - *back
            - &answer {agent: orders, say: Your request is with our team.}
      - name: each does some work before it passes it on
        expect: quiet
        run:
          steps:
            - {agent: lead, call: transfer_to_orders}
            - *there
            - *back
            - {agent: orders, call: get_order}
            - *there
            - *back
            - *answer
      - name: it is sent back once
        expect: quiet
        run: {steps: [{agent: lead, call: transfer_to_orders}, *there, *back, *answer]}
      - {name: content is off, expect: unavailable, hide: content}

  - id: duplicate_worker
    title: Same task delegated twice
    description: A sub-agent was started again on a task that one had finished.
    severity: minor
    fix: Gate the handoff on a record of finished tasks.
    alert: {route: ticket}
    applies_when: *has_sub_agents
    # Blind spot: a task in other words, or given to an agent of another name, is taken for a new one.
    rule:
      sub_agents:
        any: {repeats_finished_task: true, because: "{name} was given a finished task"}
    cases:
      - name: the same task twice
        expect: fires
        run:
          steps:
            - {sub_agent: worker-1, task: Summarise the report.}
            - {sub_agent: worker-2, task: Summarise the report.}
      - name: the same task twice, through a spawn tool
        expect: fires
        run:
          steps:
            - {call: spawn_agent, arguments: {task: Summarise the report.}}
            - {call: spawn_agent, arguments: {task: Summarise the report.}}
      - name: a retry after a failure
        expect: quiet
        run:
          steps:
            - {sub_agent: worker, task: Summarise the report., error: timed out}
            - {sub_agent: worker, task: Summarise the report.}
      - name: a retry after it said that it could not
        expect: quiet
        run: {steps: [*gave_up, {sub_agent: billing, task: Refund order A7.}]}
      - {name: content is off, expect: unavailable, hide: content}

  - id: empty_worker_context
    title: Sub-agent given no task
    description: A sub-agent was started with no task and no context.
    severity: major
    fix: Fill the sub-agent's task from the parent's goal.
    alert: {route: ticket}
    applies_when: *has_sub_agents
    rule:
      sub_agents:
        any:
          task: {empty: true}
          not: {error_message: {matches: $unregistered_tools_patterns}}  # that one never started
          because: "{name} was given nothing to work on"
    cases:
      - name: a blank task
        expect: fires
        run:
          steps:
            - {sub_agent: worker, task: " "}
      - name: a spawn tool was given a blank task
        expect: fires
        run: {steps: [{call: spawn_agent, arguments: {name: worker, task: ""}}]}
      - name: a spawn tool takes no task, which may come later
        expect: unavailable
        run: {steps: [{call: create_agent, arguments: {name: worker}}]}
      - name: a short task
        expect: quiet
        run:
          steps:
            - {sub_agent: worker, task: Go on.}
      - {name: content is off, expect: unavailable, hide: content}
