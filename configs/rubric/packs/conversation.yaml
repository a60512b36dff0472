# What goes wrong between the turns of a conversation. Each fires on the turn where it happens.
format: 1
buckets:
  - id: repeated_failure
    title: Same failure in a later turn
    description: A call fails as the same call did in an earlier turn.
    severity: major
    fix: Keep failures in the agent's memory, and have it try another way or escalate when one comes back.
    alert: {route: ticket}
    applies_when: &later_turn
      - {has_earlier_turn: true, otherwise: first_turn}
      - &attended {unattended: false, otherwise: unattended}  # there the "user" is a harness
    rule:
      calls:
        any: {outcome: failed, failed_before: true, because: the same call failed this way in an earlier turn}
    cases:
      - name: the refund fails again
        expect: fires
        run:
          earlier: &failed
            - user: Refund order A7.
            - &refund {call: refund, arguments: {order: A7}, error: gateway timeout}
            - say: I could not refund it.
          steps: [{user: Try it once more.}, *refund]
      - name: the second try works
        expect: quiet
        run: {earlier: *failed, steps: [{user: Try it once more.}, {call: refund, arguments: {order: A7}}]}
      - name: another order fails, and the first fails in another way
        expect: quiet
        run:
          earlier: *failed
          steps:
            - user: Try that and B2.
            - {call: refund, arguments: {order: B2}, error: gateway timeout}
            - {call: refund, arguments: {order: A7}, error: the card has expired}
      - name: the repeat was an earlier turn's
        expect: quiet
        run:
          earlier: [{user: Refund A7.}, *refund, {say: It failed.}, {user: Retry.}, *refund, {say: It failed again.}]
          steps: [{user: "When do you open?"}, {say: We open at nine.}]
      - name: a retry within the first turn
        expect: not_applicable
        run: {steps: [{user: Refund order A7.}, *refund, *refund]}
      - {name: content is off, expect: unavailable, hide: content}

  - id: handoff_ignored
    title: Asked for a person and got none
    description: The user asks for a person, and the turn makes no handoff.
    severity: major
    fix: Give the agent a handoff tool, and tell it to use that whenever the user asks for a person.
    alert: {route: ticket}
    applies_when: *attended
    rule:
      turns:
        any:
          request: {says: person_wanted}
          answered: true
          handed_off: false
          because: the user asked for a person, and the turn made no handoff
    cases:
      - name: the agent answers by itself
        expect: fires
        run: {steps: [{user: I want to speak to a human.}, {say: I can help with that myself.}]}
      - name: it only says that it hands over
        expect: fires
        run: {steps: [{user: Get me a manager.}, {say: You are now with a colleague.}]}
      - name: the handoff is made
        expect: quiet
        run: {steps: [{user: I want to speak to a human.}, {call: connect_live_agent}, {say: A colleague is here.}]}
      - name: the request was an earlier turn's
        expect: quiet
        run:
          earlier: [{user: I want to speak to a human.}, {say: I can help with that.}]
          steps: [{user: "Fine. When do you open?"}, {say: We open at nine.}]
      - name: the user wants no person
        expect: quiet
        run: {steps: [{user: "I don't want to talk to a human. When do you open?"}, {say: We open at nine.}]}
      - {name: content is off, expect: unavailable, hide: content}

  - id: user_repeats_request
    title: User had to ask again
    description: The user asks again, reworded or as a correction, for what the agent has not done.
    severity: minor
    fix: Read the turn before, and teach the agent the request that it missed or what to offer in its place.
    alert: {route: ticket}
    applies_when: *later_turn
    rule:
      turns:
        any: {repeats_request: true, because: the user asked again for what was not done}
    cases:
      - name: a correction
        expect: fires
        run:
          earlier: &missed [{user: Cancel order A7.}, &status {say: Order A7 will arrive on Friday.}]
          steps: [{user: "No, I said cancel."}, *status]
      - name: the same request in other words
        expect: fires
        run: {earlier: *missed, steps: [{user: I would like order A7 cancelled.}, *status]}
      - name: another order
        expect: quiet
        run: {earlier: *missed, steps: [{user: Cancel order B2.}, *status]}
      - name: the user confirms when asked to
        expect: quiet
        run:
          earlier: [{user: Cancel order A7.}, {say: "Are you sure that you want to cancel it?"}]
          steps: [{user: Cancel order A7.}, {call: cancel_order}, {say: It is cancelled.}]
      - name: it has been done
        expect: quiet
        run:
          earlier: [{user: Cancel order A7.}, {call: cancel_order, arguments: {id: A7}}, {say: Thank you.}]
          steps: [{user: I said cancel A7.}, {say: It is cancelled.}]
      - name: a first turn
        expect: not_applicable
        run: {steps: [{user: "No, I said cancel."}, *status]}
      - {name: content is off, expect: unavailable, hide: content}
