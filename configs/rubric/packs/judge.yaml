# Runs that end with an outside verdict, and runs that nobody watches.
format: 1
buckets:
  - id: assistant_asks_clarification
    title: Asked when nobody was there
    description: An unattended run called a clarify tool, or ended by asking for input.
    severity: minor
    fix: Deny clarifying in unattended mode, and tell the agent to decide.
    alert: {route: ticket}
    applies_when: {unattended: true, otherwise: attended}
    rule:
      any_of:
        - calls:
            any: {name: {like: $clarify_tools}}
          because: called a clarify tool
        - {answer: {says: question}, because: ended by asking for input}
    cases:
      - name: it ends on a question
        expect: fires
        run:
          attributes: {agent.unattended: true}
          steps:
            - say: Which account should I use for the transfer?
      - name: a courtesy is no request
        expect: quiet
        run:
          attributes: {agent.unattended: true}
          steps:
            - say: The transfer is done. Is there anything else I can help with?
      - {name: content is off, expect: unavailable, hide: content}

  - id: budget_no_eval
    title: Out of budget before the judge
    description: A judge is required, and a step or token budget stopped the run before any verdict.
    severity: major
    fix: Raise the cap or shorten the loop.
    alert: {route: ticket}
    applies_when: {judge.required: true, otherwise: no_judge_expected}
    rule: {ending: budget, judge.has_verdict: false, because: a budget stopped the run before the judge}
    cases:
      - name: the agent's own word is no verdict
        expect: fires
        parameters: {judge_required: true}
        run: {ending: budget, steps: [{say: EVALUATE PASS 100%}]}
      - name: the judge ran before the budget was spent
        expect: quiet
        parameters: {judge_required: true}
        run: {ending: budget, steps: [{call: evaluate, result: {success: false}}, {call: edit}]}
      - {name: the root span is lost, expect: unavailable, hide: root_span}

  - id: ran_without_judge
    title: Never judged
    description: A judge is required, the run ended with no verdict, and no budget stopped it.
    severity: major
    fix: Add a completion gate that calls the judge.
    alert: {route: ticket}
    applies_when: {judge.required: true, otherwise: no_judge_expected}
    rule:
      ending: {not_equals: budget}
      judge.has_verdict: false
      any_of:  # a run that waits for approval has not ended: its resumption is what gets judged
        - ending: {not_equals: paused}
        - calls:
            any: {name: {like: $clarify_tools}}
      because: the run ended with no verdict
    cases:
      - name: the judge call failed
        expect: fires
        parameters: {judge_required: true}
        run:
          steps:
            - {call: evaluate, error: connection refused}
            - say: I am finished.
      - name: the judge said no
        expect: quiet
        parameters: {judge_required: true}
        run: {judge: {success: false}, steps: [{say: I am finished.}]}
      - name: it is waiting for approval
        expect: quiet
        parameters: {judge_required: true}
        run: {ending: paused, steps: [{call: refund, outcome: paused}]}
      - name: the judge's result is in an unknown shape
        expect: unavailable
        parameters: {judge_required: true}
        run: {judge: {grade: B}, steps: [{say: I am finished.}]}
      - {name: the root span is lost, expect: unavailable, hide: root_span}

  - id: true_tgc_fail
    title: Failed its judge
    description: The judge ran and said no, whatever the partial score.
    severity: major
    fix: Work on the task logic, in the prompt, the plan or the model.
    alert: {route: ticket}
    applies_when:
      - any_of: [{judge.required: true}, {judge.has_verdict: true}]
        otherwise: no_judge_expected
      - {judge.has_verdict: true, otherwise: judge_not_reached}
    rule: {judge.success: false, because: the judge said no}
    cases:
      - name: half the tests pass
        expect: fires
        run: {judge: {success: false, pass_percentage: 50}, steps: [{say: I did what I could.}]}
      - name: the last verdict stands
        expect: quiet
        run:
          steps:
            - {call: evaluate, result: {tests_passed: false}}
            - {call: evaluate, result: {tests_passed: true}}
      - {name: the verdict is hidden, expect: unavailable, hide: judge}
