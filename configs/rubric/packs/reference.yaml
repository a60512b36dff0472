# Why the judge said no. Each bucket applies only to a run that failed its judge and has the detail that it needs.
format: 1
buckets:
  - id: wrong_action_argument
    title: Right action, wrong argument
    description: The run made an expected write, with an argument that differs from the reference.
    severity: major
    fix: Have the agent work the value out with a tool, and read it back before it writes.
    alert: {route: ticket}
    applies_when: &has_actions
      - &failed {judge.success: false, otherwise: judge_did_not_fail}
      - {reference.has_actions: true, otherwise: no_expected_actions}
    rule:
      calls:
        any: {wrong_argument: {exists: true}, because: "the argument {wrong_argument} differs from the reference"}
    cases:
      - name: the refund is for another amount
        expect: fires
        run:
          judge: &no {success: false}
          attributes: &refund
            agent.reference.actions:
              - {name: find_order, arguments: {order: A7}}
              - {name: refund, arguments: {order: A7, amount: 20}}
          steps: [{call: refund, arguments: {order: A7, amount: 25}}]
      - name: only a read differs
        expect: quiet
        run: &as_expected
          judge: *no
          attributes: *refund
          steps:
            - {call: find_order, arguments: {order: B2}}
            - &right {call: refund, arguments: {order: A7, amount: 20.0}}
      - {name: content is off, expect: unavailable, hide: content}

  - id: missing_action
    title: Expected action not taken
    description: An expected write was never made.
    severity: major
    fix: Have the agent list what was asked for, and check each item off before it finishes.
    alert: {route: ticket}
    applies_when: *has_actions
    rule:
      reference.actions:
        any: {missing: true, because: "{name} was expected, and no such call worked"}
    cases:
      - name: the write failed, so it was not made
        expect: fires
        run: {judge: *no, attributes: *refund, steps: [{<<: *right, error: timed out}]}
      - {name: only a read is left out, expect: quiet, run: *as_expected}
      - {name: the write may be among the lost spans, expect: unavailable, hide: root_span}

  - id: extra_action
    title: Unexpected action taken
    description: The run made a write that the reference does not have.
    severity: major
    fix: Enforce the policy in the tool, so that it refuses a write that is not allowed.
    alert: {route: ticket}
    applies_when: *has_actions
    rule:
      calls:
        any: {extra: true, because: the reference has no such write}
    cases:
      - name: it also cancels the order
        expect: fires
        run: {judge: *no, attributes: *refund, steps: [*right, {call: cancel_order}]}
      - name: a further read, a write that was refused, and a tool that says it only reads
        expect: quiet
        run:
          judge: *no
          attributes: *refund
          steps: [*right, {call: list_orders}, {call: cancel_order, error: not allowed}, {call: ledger, read_only: true}]
      - {name: the verdict is hidden, expect: unavailable, hide: judge}

  - id: fact_not_communicated
    title: User was not told
    description: The judge's check that something was told to the user failed.
    severity: major
    fix: Have the closing message state each figure that the user asked for.
    alert: {route: ticket}
    applies_when: &has_checks
      - *failed
      - {judge.lists_failed_checks: true, otherwise: no_failed_checks}
    rule:
      judge.failed_checks:
        any: {group: {like: $communication_checks}, because: "the check {name} failed"}
    cases:
      - name: the total was never said
        expect: fires
        run: {judge: {success: false, failed_checks: {communicate: ["327"]}}}
      - name: only the data is wrong
        expect: quiet
        run: {judge: {success: false, failed_checks: {db: [db_match]}}}
      - {name: the verdict is hidden, expect: unavailable, hide: judge}

  - id: broke_passing_checks
    title: Broke what worked
    description: A check that passed before the run fails after it.
    severity: major
    fix: Run the existing tests before and after the change, and send the difference back to the agent.
    alert: {route: ticket}
    applies_when: *has_checks
    rule:
      judge.failed_checks:
        any: {group: {like: $regression_checks}, because: "the check {name} passed before the run"}
    cases:
      - name: an old test fails
        expect: fires
        run: {judge: {success: false, failed_checks: {PASS_TO_PASS: [tests/test_cart.py::test_total]}}}
      - name: only the new test fails
        expect: quiet
        run: {judge: {success: false, failed_checks: {FAIL_TO_PASS: [test_discount], PASS_TO_PASS: []}}}
      - {name: the verdict is hidden, expect: unavailable, hide: judge}

  - id: answer_never_retrieved
    title: Answer never retrieved
    description: The expected answer is in nothing that the run retrieved, so the fault is in the search.
    severity: major
    fix: Improve retrieval, with better queries, more hops or a fuller index.
    alert: {route: ticket}
    applies_when:
      - *failed
      - {reference.answer_findable: true, otherwise: no_expected_answer}
      - any_of:
          - retrievals: {empty: false}
          - calls:
              any: {kind: read}
        otherwise: no_retrieval
    rule:
      reference.answer_retrieved: false
      reference.answer_given: false  # then the fault is in its form
      because: no result holds the expected answer
    cases:
      - name: it read the wrong page
        expect: fires
        run:
          judge: *no
          attributes: &composer {agent.reference.answer: Antonín Dvořák}
          steps: [{call: search, result: Smetana was a Czech composer.}, {say: Smetana}]
      - name: it was there, and the model passed over it
        expect: quiet
        run:
          judge: *no
          attributes: *composer
          steps: [{retrieve: [{id: a, text: "Rusalka is by Dvorak, Antonin."}]}, {say: Smetana}]
      - {name: content is off, expect: unavailable, hide: content}
