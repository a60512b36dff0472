# A rubric for trace-classifier. Test it with `trace-classifier rubric check FILE`, and use it with `--rubric FILE`.
# For help in an editor: `trace-classifier generate schema rubric > rubric.schema.json`, then uncomment the next line.
# # yaml-language-server: $schema=rubric.schema.json
format: 1
name: my-agents

# Everything in the default rubric is in force unless this file changes it. `rubric list` shows the result.
extends: default
# packs: [core, judge]          # keep only these packs; `rubric list` shows each bucket's
# drop: [output_truncated]      # leave out buckets or packs

parameters:
  terminal_tools: [final_answer, submit]  # a run may properly end on these
  # judge_required: true
  # allowed_values: {book_flight.cabin: [economy, business]}

# One topic carries many agents. A scope changes parameters, or sets buckets aside, for some of them.
# scopes:
#   - when: {service_name: nightly-batch}
#     parameters: {unattended: true}
#     waive: [output_truncated]   # this stack never records finish reasons

# Phrases for the rules that read an answer's wording. Text in a language with none is unavailable.
# phrases:
#   de:
#     claims_success: [erledigt, wurde erstattet]
#     admits_failure: [konnte nicht, fehlgeschlagen]

buckets:
  # The id of a bucket that is already there changes only the keys given.
  - id: tool_loop
    alert: {ceiling: 0.05}

  # A new bucket has one rule, one severity, one fix and at least three cases.
  - id: refund_without_identity_check
    title: Refund before the identity check
    description: A refund was made before the customer's identity was verified.
    severity: critical  # critical, major or minor
    fix: Make the refund tool demand a verification token.
    before: hallucinated_done  # its place in the order that picks the primary bucket
    shadow: true  # counted, but sets no outcome and never alerts; remove once you trust it
    alert: {route: page, team: payments}  # page, ticket or none
    applies_when:
      calls:
        any: {name: refund}
      otherwise: no_refund
    rule:
      calls:
        any:
          name: refund
          earlier_calls:
            none: {name: verify_identity, outcome: ok}
    cases:
      - name: the check failed, and the refund went ahead
        expect: fires
        run:
          steps:
            - user: Refund order 81, please.
            - {call: verify_identity, error: wrong postcode}
            - {call: refund, arguments: {order_id: "81"}}
      - name: the check came first
        expect: quiet
        run:
          steps:
            - call: verify_identity
            - {call: refund, arguments: {order_id: "81"}}
      # With no run of its own, a case hides evidence in the first one.
      - name: spans were lost, and the check may be among them
        expect: unavailable
        hide: root_span
