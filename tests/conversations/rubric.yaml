# The default rubric, and the example rule of docs/rule-language.md. The single-turn captures are judged later.
format: 1
scopes:
  - when: {service_name: support-service}
    parameters: {judge_required: true, judge_later: true}
buckets:
  - id: unverified_refund
    description: A large refund with no identity check before it.
    severity: critical
    fix: Check the identity first.
    rule:
      ending: answered
      calls:
        any:
          name: issue_refund
          arguments.amount: {above: 100}
          earlier_calls:
            none: {name: verify_identity, outcome: ok}
    cases:
      - name: the check failed in an earlier turn
        expect: fires
        run:
          earlier: [{user: My code is 1.}, {call: verify_identity, error: no match}, {say: Thank you.}]
          steps: &refund [{user: Refund A1.}, {call: issue_refund, arguments: {amount: 400}}, {say: Goodbye.}]
      - name: it passed there
        expect: quiet
        run: {earlier: [{user: My code is 2.}, {call: verify_identity}, {say: Thank you.}], steps: *refund}
      - {name: content is off, expect: unavailable, hide: content}
