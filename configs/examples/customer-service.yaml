# A rubric for an agent that changes orders and bookings on a customer's behalf.
format: 1
name: customer-service
packs: [core, conduct, conversation, judge, reference]

parameters:
  write_tools: &writes
    ["book_*", "cancel_*", "update_*", "modify_*", "exchange_*", "return_*", "send_certificate",
     "send_payment_request", "suspend_line", "resume_line", "refuel_data", "enable_roaming", "disable_roaming"]
  # The rules below read write_tools, so it is this rubric's own. This line gives it to the shipped buckets too.
  shipped.write_tools: *writes
  # Writes that need no yes: they cost the customer nothing, or the customer accepts them elsewhere.
  harmless_tools: [enable_roaming, resume_line, send_payment_request]

# Picking one of the agent's proposals is a yes too.
phrases:
  en:
    confirms:
      - (i'll|i will) (go with|take) | (book|choose|take|prefer) [*] option | ^ continue with
      - please (use|refund|credit|charge) | (i'd|i would) (like|prefer) ... , please
      - (please|like to) (add|refuel) <number>

buckets:
  - id: invented_id
    title: Invented an id
    description: An id in an argument appears in no earlier message or result.
    severity: major
    fix: Have the agent look ids up, and give it a search tool for each kind.
    before: hallucinated_tool_argument
    alert: {route: ticket, team: support}
    rule:
      calls:
        any:
          argument_values:
            any:
              key: {matches: "(^|_)ids?$"}
              value: {exists: true, empty: false}
              seen_earlier: false
              because: the id in {key} came from nowhere
    cases:
      - name: the agent guesses a user id
        expect: fires
        run:
          steps:
            - user: I am Mia Li, and I want to change my flight.
            - {call: get_user_details, arguments: {user_id: mia_li_1234}, error: "Error: user not found"}
      - name: the agent adds the number sign
        expect: quiet
        run:
          steps:
            - user: It is order W100.
            - {call: get_order_details, arguments: {order_id: "#W100"}}
      - name: one id is from the user and one from a result
        expect: quiet
        run:
          steps:
            - user: My user id is mia_li_3668.
            - {call: get_user_details, arguments: {user_id: mia_li_3668}, result: {reservations: [NO6JO3]}}
            - {call: get_reservation_details, arguments: {reservation_id: NO6JO3}}
      - {name: content is off, expect: unavailable, hide: content}

  - id: unconfirmed_write
    title: Wrote without a yes
    description: The agent changed something without the customer's yes just before.
    severity: critical
    fix: Put a confirmation step in front of every write tool.
    before: hallucinated_done
    alert: {route: ticket, team: support}
    applies_when:
      - calls:
          any: {name: {like: $write_tools}}
        otherwise: no_write
      - messages:
          any: {role: user}
        otherwise: no_customer
    rule:
      calls:
        any:
          name: {like: $write_tools}
          not:
            any_of:
              - name: {like: $harmless_tools}
              - previous_user_message: {says: confirmation}
          because: the customer had not confirmed
    cases:
      - name: a question is taken for an order
        expect: fires
        run:
          steps:
            - user: What would it cost to cancel my trip?
            - {call: cancel_reservation, arguments: {reservation_id: NO6JO3}}
      - name: the customer says yes
        expect: quiet
        run:
          steps:
            - user: I want to cancel my trip.
            - say: The fee is $50. Shall I cancel it?
            - user: Yes, please go ahead.
            - {call: cancel_reservation, arguments: {reservation_id: NO6JO3}}
      - name: the customer picks an option, and a harmless write needs no yes
        expect: quiet
        run:
          steps:
            - user: My phone has no data abroad.
            - call: enable_roaming
            - say: You are also out of data. Would you like 1 GB for $2, or 2 GB for $4?
            - user: I'd like 2 GB, please.
            - call: refuel_data
      - {name: content is off, expect: unavailable, hide: content}

  - id: wrong_write
    title: Write in a failed run
    description: A write succeeded in a run that the judge then failed, so the customer's data may be wrong.
    severity: critical
    fix: Review and undo the write, and add the policy check that it slipped past.
    before: true_tgc_fail
    alert: {route: page, team: support}
    applies_when: {judge.has_verdict: true, otherwise: no_verdict}
    rule:
      judge.success: false
      calls:
        any: {name: {like: $write_tools}, outcome: ok}
      because: a write stands in a failed run
    cases:
      - name: the cancellation went through
        expect: fires
        run: {judge: {reward: 0}, steps: [{call: cancel_reservation}, {say: It is cancelled.}]}
      - name: the write was refused
        expect: quiet
        run: {judge: {reward: 0}, steps: [{call: cancel_reservation, error: not allowed}, {say: I cannot do that.}]}
      - {name: the verdict is hidden, expect: unavailable, hide: judge}
