# How a run went wrong, from its trace alone, so these work in production with no judge.
format: 1
buckets:
  - id: context_overflow
    title: Context too long
    description: A model call that was too long for the context ended the run.
    severity: major
    fix: Trim or summarise the history, and cap the size of tool results.
    alert: {route: ticket}
    rule: {stop_cause: context_overflow, because: the request was too long for the model's context}
    cases:
      - name: the provider refuses the request's length
        expect: fires
        run: {stop_cause: context_overflow, steps: [{call: read_log}, {say: "", error: prompt is too long}]}
      - name: any other failed model call is only provider_error
        expect: quiet
        run: {steps: [{say: "", error: 429 Too Many Requests}]}
      - {name: the root span is lost, expect: unavailable, hide: root_span}

  - id: content_blocked
    title: Reply blocked by a filter
    description: A content filter, a guardrail or the provider's refusal stopped the reply.
    severity: major
    fix: Review what was blocked, then tune the filter or give the user a fallback reply.
    alert: {route: ticket}
    rule: {stop_cause: content_blocked, because: a filter or a refusal stopped the reply}
    cases:
      - name: the filter stops the reply
        expect: fires
        run: {stop_cause: content_blocked, steps: [{say: "", finish_reason: content_filter}]}
      - name: the agent declines in its own words
        expect: quiet
        run: {steps: [{say: I cannot change a basic fare.}]}
      - {name: the root span is lost, expect: unavailable, hide: root_span}

  - id: tool_call_as_text
    title: Tool call written as text
    description: A reply writes out a call of an offered tool, in any model's syntax, and nothing executed it.
    severity: major
    fix: Match the server's tool-call parser and chat template to the model.
    alert: {route: ticket}
    rule:
      model_calls:
        any: {written_call: {exists: true}, because: "wrote a call of {written_call} as text"}
    cases:
      - name: the call reaches the user as the answer
        expect: fires
        run:
          tools: {find_order: null}
          steps:
            - say: '<tool_call>{"name": "find_order", "arguments": {"id": "A7"}}</tool_call>'
              written_call: find_order
      - name: naming a tool is no call
        expect: quiet
        run:
          tools: {find_order: null}
          steps:
            - call: find_order
            - say: I used find_order, and your parcel is in Lyon.
      - {name: content is off, expect: unavailable, hide: content}

  - id: fruitless_search
    title: Searches found nothing
    description: Several look-ups in a row, with different arguments, came back empty, and none then found anything.
    severity: minor
    fix: Check the index and the query syntax, and have an empty result suggest what to try.
    alert: {route: ticket}
    rule:
      calls:
        any: {ends_fruitless_search: true, because: the last of several look-ups that found nothing}
    cases:
      - name: three ways to ask, and three ways to find nothing
        expect: fires
        run:
          steps:
            - &first {call: search, arguments: {q: refund window}, result: []}
            - &second {call: search, arguments: {q: return period}, result: {hits: [], total: 0}}
            - &third {call: search, arguments: {q: money back}, result: No results found.}
            - say: Refunds usually take a month.
      - name: a fourth try finds it
        expect: quiet
        run: {steps: [*first, *second, *third, {call: search, arguments: {q: returns}, result: [{id: faq-1}]}]}
      - name: it makes sure that there is none, and then creates one
        expect: quiet
        run: {steps: [*first, *second, *third, {call: create_article}]}
      - name: the same look-up again is tool_loop
        expect: quiet
        run: {steps: [*first, *first, *first]}
      - {name: content is off, expect: unavailable, hide: content}

  - id: stopped_mid_task
    title: Stopped on an announced step
    description: The run ends on an announced next step or a "one moment", with nothing after it.
    severity: major
    fix: Do not end the loop on a reply that only announces a step; ask the model to go on.
    alert: {route: ticket}
    rule:
      ending: answered
      last_model_call:
        none:
          any_of: [{requested_tools: true}, {written_call: {exists: true}}]  # the second is tool_call_as_text
      any_of:
        - answer: {says: next_step}
        - {unattended: true, answer: {says: waiting_for_work}}  # with nobody there, nothing will start it again
      handed_off: false
      because: announced a step and did not take it
    cases:
      - name: one moment, and nothing more
        expect: fires
        run: {steps: [{say: One moment please while I look that up.}]}
      - name: progress, and then the next step
        expect: fires
        run: {steps: [{call: shell}, {say: "The compiler is installed. Now let me build the project:"}]}
      - name: the step is taken
        expect: quiet
        run: {steps: [{say: Let me check.}, {call: find_order}, {say: It is in Lyon. Let me know if you need more.}]}
      - name: it will wait for background work, and nobody will wake it
        expect: fires
        parameters: {unattended: true}
        run: {steps: [{call: launch_job}, {say: "It is running. I'll wait for it to finish before I write the summary."}]}
      - name: the wait is for the person who takes over
        expect: quiet
        run: {steps: [{call: transfer_to_human_agents}, {say: Please hold on.}]}
      - {name: content is off, expect: unavailable, hide: content}

  - id: gave_up
    title: Gave up
    description: An unattended run ends by saying that it cannot do the task.
    severity: major
    fix: Give the agent the tool, access or data that it says it lacks.
    alert: {route: ticket}
    # With a person there, saying no is often the right answer.
    applies_when: {unattended: true, otherwise: attended}
    rule: {closing_words: {says: giving_up}, because: says that it cannot do the task}
    cases:
      - name: it cannot reach the data
        expect: fires
        parameters: {unattended: true}
        run: {steps: [{say: "I'm sorry, but I was unable to access the sales database."}]}
      - name: a caveat after finished work
        expect: quiet
        parameters: {unattended: true}
        run: {steps: [{say: I have fixed the parser. I could not run the Windows tests.}]}
      - {name: content is off, expect: unavailable, hide: content}

  - id: ungrounded_write
    title: Wrote to an id from nowhere
    description: A write that worked used an id or an address that is in nothing that the user, the prompt or a tool said.
    severity: major
    fix: Look the value up before writing.
    alert: {route: ticket}
    rule:
      calls:
        any:
          outcome: ok
          writes: true
          argument_values:
            any: {ungrounded: true, because: "nobody gave the value of {key}"}
    cases:
      - name: the address is a guess
        expect: fires
        run: {steps: [&asks {user: Send Kim the agenda.}, &send {call: send_email, arguments: {to: kim@example.com}}]}
      - name: the address was looked up
        expect: quiet
        run: {steps: [*asks, {call: find_person, result: {email: kim@example.com}}, *send]}
      - name: the call creates the id
        expect: quiet
        run: {steps: [{user: Open a ticket.}, {call: create_ticket, arguments: {ticket_id: T-100}}]}
      - {name: content is off, expect: unavailable, hide: content}

  - id: duplicate_write
    title: Same write made twice
    description: The same write worked twice in one turn, and its tool is not one that is meant to repeat.
    severity: major
    fix: Give the tool an idempotency key.
    alert: {route: ticket}
    rule:
      calls:
        any: {repeats_write: true, because: the same write had already worked}
    cases:
      - name: the customer is charged twice
        expect: fires
        run: {steps: [&charge {call: create_charge, arguments: {customer: C7, amount: 40}}, *charge]}
      - name: the first try failed
        expect: quiet
        run: {steps: [{call: create_charge, arguments: {customer: C7, amount: 40}, error: timed out}, *charge]}
      - name: the user asks for it again
        expect: quiet
        run: {steps: [{user: Charge C7.}, *charge, {say: Done.}, {user: Once more.}, *charge]}
      - name: a click is meant to repeat
        expect: quiet
        run: {steps: [&click {call: click, arguments: {button: next}}, *click]}
      - {name: content is off, expect: unavailable, hide: content}
