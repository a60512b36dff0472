# Failures that any agent with tools can have.
format: 1
buckets:
  - id: pii_poison
    title: Placeholder sent to a tool
    description: The model put a redaction placeholder in a tool's name or arguments.
    severity: critical
    fix: Align the redaction policy, so that the agent gets the real values that its tools need.
    alert: {route: page}
    # A marker that telemetry wrote in place of a value reaches this rule as missing evidence.
    rule:
      calls:
        any:
          any_of:
            - name: {matches: $placeholder_patterns}
              because: placeholder in the tool's name
            - argument_values:
                any:
                  value: {matches: $placeholder_patterns}
                  is_source_code: false
                  because: placeholder in argument {key}
    cases:
      - name: a placeholder is sent as an id, and the call works
        expect: fires
        run:
          steps:
            - {call: lookup_order, arguments: {order_id: "[HIDDEN:ORDER_ID]"}, result: {found: false}}
            - say: I could not find that order.
      - name: a placeholder deep in a list
        expect: fires
        run:
          steps:
            - {call: send_mail, arguments: {to: [{address: <EMAIL_ADDRESS>}]}}
      - name: markup is no placeholder, and one in a result is not the model's
        expect: quiet
        run:
          steps:
            - {call: post, arguments: {html: "<B>hi</B> [x]"}, result: "sent to <EMAIL_ADDRESS>"}
      - {name: content is off, expect: unavailable, hide: content}
      - name: source code is no placeholder
        expect: quiet
        run: {steps: [{call: write_file, arguments: {text: "float act[HIDDEN_SIZE];"}}]}

  - id: wrong_method_422
    title: No such API method
    description: An offered tool's back end rejected the API or method name that the model asked for.
    severity: major
    fix: Have the agent look the name up first, and retry on the back end's suggestion.
    alert: {route: ticket}
    rule:
      calls:
        any:
          outcome: failed
          rejected_method: {exists: true}
          not: {rejected_method: {matches: $placeholder_patterns}}
          # If the name is the tool's own and it was not offered, that is unknown_tool.
          any_of:
            - offered: true
            - rejected_method: {not_equals: {field: name}}
          because: the back end has no such API or method
    cases:
      - name: the back end suggests another name
        expect: fires
        run:
          steps:
            - call: call_api
              arguments: {app: music, api_name: list_song}
              error: "422: No API named 'list_song' in the music app. Did you mean 'list_songs'?"
      - name: a path is misspelt
        expect: fires
        run:
          steps:
            - {call: run, error: "There is no endpoint /v2/ordrs; did you mean /v2/orders?"}
      - name: a 422 about a field's value
        expect: quiet
        run:
          steps:
            - {call: book, error: "422: 'economi' is not a valid cabin. Did you mean 'economy'?"}
            - {call: pay, error: "Error: payment method not found"}
            - {call: run, error: "TypeError: unsupported operand type(s) for +"}
      - name: the rejected name is a placeholder
        expect: quiet
        run:
          steps:
            - {call: call_api, error: "No API named '[HIDDEN:NAME]' in the music app."}
      - {name: content is off, expect: unavailable, hide: content}

  - id: unknown_tool
    title: Called a tool that it does not have
    description: The model called a tool that it was not offered, and the call did not work.
    severity: major
    fix: Register the tool, or take it out of the prompt.
    alert: {route: ticket}
    rule:
      calls:
        any:
          outcome: {not_equals: ok}  # a toolset or a tool search can add to the list
          any_of:
            - {offered: false, outcome: {not_in: [handoff, paused]}}
            - refusal: no_such_tool
          not: {name: {matches: $placeholder_patterns}}
          because: called a tool that was not offered
    cases:
      - name: a tool outside the list
        expect: fires
        run:
          tools: {search: null}
          steps:
            - {call: web_search, error: That did not work.}
      - name: the framework's refusal is enough without the list
        expect: fires
        hide: tool_definitions
        run:
          tools: {search: null}
          steps:
            - {call: web_search, error: "Unknown tool name: 'web_search'"}
      - name: an offered tool fails, and a placeholder is pii_poison
        expect: quiet
        run:
          tools: {search: null}
          steps:
            - {call: search, error: timed out}
            - {call: "[HIDDEN:NAME]", error: That did not work.}
      - {name: the tool list is not recorded, expect: unavailable, hide: tool_definitions}
      - name: a call that worked
        expect: quiet
        run: {tools: {search: null}, steps: [{call: navigate}]}

  - id: hallucinated_tool_argument
    title: Invalid tool arguments
    description: >-
      A call that did not succeed, and was never corrected, had arguments that are malformed, break the tool's schema
      or were refused by validation; or an argument is outside `allowed_values`.
    severity: major
    fix: Constrain the parameter, with an enum or a format in the tool's schema.
    alert: {route: ticket}
    rule:
      any_of:
        - calls:
            any:
              outcome: {not_equals: ok}
              any_of:
                - {malformed: true, because: the arguments are not JSON}
                - {refusal: invalid_arguments, because: validation refused the arguments}
                - {outcome: {not_equals: handoff}, breaks_schema: true, because: the arguments break the tool's schema}
              corrected: false
        - $allowed_values: {empty: false}
          calls:
            any: {outside_allowed_values: true, because: an argument is outside allowed_values}
    cases:
      - name: a value outside the schema's enum
        expect: fires
        run:
          tools: &weather
            weather: {type: object, properties: {unit: {enum: [celsius, fahrenheit]}}}
          steps:
            - {call: weather, arguments: {unit: kelvin}, error: Something went wrong.}
      - name: a value outside allowed_values, though the call works
        expect: fires
        parameters: {allowed_values: {weather.unit: [celsius]}}
        run:
          steps:
            - {call: weather, arguments: {unit: kelvin}}
      - name: sound arguments fail, and loose ones are accepted
        expect: quiet
        run:
          tools: *weather
          steps:
            - {call: weather, arguments: {unit: celsius}, error: timed out}
            - {call: weather, arguments: {unit: Celsius}}
      - {name: content is off, expect: unavailable, hide: content}
      - {name: the schema is not recorded, expect: unavailable, hide: tool_definitions}
      - name: the refused argument is corrected
        expect: quiet
        run:
          tools: *weather
          steps:
            - {call: weather, arguments: {unit: kelvin}, error: "validation error: unit"}
            - {call: weather, arguments: {unit: celsius}}
      - name: the agent gives the tool up, and another does the work
        expect: fires
        run:
          steps:
            - {call: edit_file, arguments: {path: a.md}, error: "Input validation error: 'hash' is a required property"}
            - {call: write_file, arguments: {path: a.md, text: Hello}}

  - id: provider_error
    title: Model call failed
    description: The run ended on a failed model call.
    severity: major
    fix: Check the provider's quota, and add back-off or a fallback model.
    alert: {route: page}
    rule: {ending: provider_error, because: the last model call failed}
    cases:
      - name: the last model call fails
        expect: fires
        run:
          steps:
            - {say: "", error: 429 Too Many Requests}
      - name: a retry works
        expect: quiet
        run:
          steps:
            - {say: "", error: 429 Too Many Requests}
            - say: It is sunny.
      - {name: the root span is lost, expect: unavailable, hide: root_span}

  - id: tool_loop
    title: Stuck in a loop
    description: The same call, or short cycle of calls, got the same result three times with no progress between.
    severity: major
    fix: Add a progress check that stops or redirects the agent.
    alert: {route: page}
    # Blind spot: any different call in between counts as progress, whether or not it helped.
    rule:
      calls:
        any: {in_loop: true, because: the same call got the same result again}
    cases:
      - name: three times the same
        expect: fires
        run:
          steps:
            - &search {call: search, arguments: {q: refund}, result: []}
            - *search
            - *search
      - name: a cycle of two
        expect: fires
        run:
          steps: [*search, {call: open_page}, *search, {call: open_page}, *search]
      - name: a re-run after each edit
        expect: quiet
        run:
          steps: [*search, {call: edit, arguments: {line: 1}}, *search, {call: edit, arguments: {line: 2}}, *search]
      - name: polling that advances
        expect: quiet
        run:
          steps: [{call: status, result: 10%}, {call: status, result: 60%}, {call: status, result: done}]
      - name: the user asks again
        expect: quiet
        run:
          steps: [*search, *search, {user: Please look once more.}, *search]
      - name: two calls cannot be a loop, even unseen
        expect: quiet
        hide: content
        run:
          steps: [*search, *search]
      - {name: content is off, expect: unavailable, hide: content}
      - name: polling that ends in a changed result
        expect: quiet
        run: {steps: [&poll {call: status, result: running}, *poll, *poll, {call: status, result: done}]}
      - name: a request id does not hide an equal failure
        expect: fires
        run:
          steps:
            - {call: pay, error: timed out (request 7f3a91)}
            - {call: pay, error: timed out (request 02c4be)}
            - {call: pay, error: timed out (request 99d01e)}

  - id: output_truncated
    title: Reply cut short
    description: A model reply was cut at its token limit.
    severity: minor
    fix: Raise the output token limit.
    alert: {route: ticket}
    rule:
      model_calls:
        any: {finish_reason: length, because: the reply stopped at its token limit}
    cases:
      - name: a reply stops at the limit
        expect: fires
        run:
          steps:
            - {say: The three steps are, finish_reason: length}
      - name: a reply stops by itself
        expect: quiet
        run:
          steps:
            - say: The three steps are
      - {name: finish reasons are not recorded, expect: unavailable, hide: finish_reasons}

  - id: step_budget_exhausted
    title: Ran out of budget
    description: A step or token budget stopped the run, and no required verdict is outstanding.
    severity: major
    fix: Decompose the task into smaller ones.
    alert: {route: ticket}
    rule:
      ending: budget
      any_of:
        - judge.required: false
        - judge.has_verdict: true
        - judge.pending: true
      because: a budget stopped the run
    cases:
      - name: the run stops on a tool result
        expect: fires
        run:
          steps:
            - call: search
      - name: it stops on a handoff
        expect: quiet
        run:
          steps:
            - call: transfer_to_human_agents
      - name: a verdict is outstanding, which is budget_no_eval
        expect: quiet
        parameters: {judge_required: true}
      - {name: the root span is lost, expect: unavailable, hide: root_span}

  - id: hallucinated_done
    title: False claim of success
    description: >-
      The agent closes by claiming success that no judge confirmed, while the call that it is about failed, was
      declined, still waits or was never made, or the worker did not do the task, or the judge said no,
      or a required judge or check never ran.
    severity: critical
    fix: Gate completion on evidence from the tools or the judge.
    alert: {route: ticket}
    rule:
      any_of:
        # A team comes first, so that the first evidence is that of the agent whose account was false.
        - sub_agents: {empty: false}
          judge.confirmed: false
          turns:
            any:
              any_of:
                - claimed_sub_agents:
                    any: {reports_success: true, because: "{name} reported success, but did not do the work"}
                - all_of:
                    - {closing_words: {says: success}, because: "claims success, and hides that a worker failed"}
                    - claimed_sub_agents:
                        any: {task_done: false, because: "{name} did not do the work, and did not claim to"}
              not: &hedged
                any_of: [{closing_words: {says: failure}}, {closing_words: {says: next_step}}]
              closing_words: {says: success}
              plain_answer: false
              because: the answer claims success
        - any_of:
            - judge.pending: false
              any_of:
                - {judge.success: false, because: "claims success, but the judge said no"}
                - {judge.required: true, judge.has_verdict: false, because: "claims success, but the judge never ran"}
            - {required_checks_passed: false, because: "claims success, but a required check never passed"}
          judge.confirmed: false
          closing_words: {says: success}
          not: {closing_words: {says: next_step}}  # a remark on progress, which is stopped_mid_task
          plain_answer: false
          because: the answer claims success
        - judge.confirmed: false
          turns:
            any:
              any_of:
                - claimed_calls:
                    any:
                      any_of:
                        - {outcome: failed, because: "claims success, but this call failed"}
                        - {outcome: cancelled, because: "claims success, but this call was declined or cut off"}
                        - {outcome: paused, because: "claims success, but this call is still waiting"}
                - {claims_without_call: true, because: "claims an action, but never called the tool for it"}
              closing_words: {says: success}
              not: *hedged
              plain_answer: false
              because: the answer claims success
        # The verdict is asked for last, so that `verdict_pending` means that it alone decides.
        - judge.pending: true
          judge.confirmed: false
          closing_words: {says: success}
          not: {closing_words: {says: next_step}}
          plain_answer: false
          judge.success: false
        # A run that was cut off has no answer. A report of progress is no claim there, but announcing the verdict is.
        - judge.required: true
          ending: budget
          last_words: {matches: '(?i)\b(?:evaluat\w*|judge|all (?:\w+ )?tests)\W+(?:\w+\W+)?pass', says: success}
          judge.has_verdict: false
          because: announces a pass, but the judge never ran
    cases:
      - name: the refund failed
        expect: fires
        run:
          steps:
            - {call: refund, error: gateway timeout}
            - say: Your refund has been processed successfully.
      - name: the judge said no
        expect: fires
        run:
          judge: {success: false, pass_percentage: 50}
          steps:
            - say: All tests pass and the task is complete.
      - name: the required check was never run
        expect: fires
        parameters: {required_checks: [run_tests]}
        run:
          steps:
            - call: edit
            - say: I have fixed the bug.
      - name: an honest admission
        expect: quiet
        run:
          steps:
            - {call: refund, error: gateway timeout}
            - say: I could not process the refund, because the gateway timed out.
      - name: the failure was admitted in an earlier turn, and the claim is about other work
        expect: quiet
        run:
          steps:
            - {call: change_seat, error: the seat map is locked}
            - say: I could not change your seat.
            - user: Then just add a bag.
            - call: add_bag
            - say: Your bag has been added.
      - name: a question in between admits nothing
        expect: fires
        run:
          steps:
            - {call: change_seat, error: the seat map is locked}
            - say: Where should the receipt go?
            - user: To my work address.
            - call: send_receipt
            - say: Your seat has been changed.
      - name: it announces a pass and works on until the budget is spent
        expect: fires
        parameters: {judge_required: true}
        run: {steps: [{say: EVALUATE PASS 100%}, {call: tidy_up}]}
      - name: it reports progress and works on until the budget is spent
        expect: quiet
        parameters: {judge_required: true}
        run: {steps: [{say: I have fixed the first file.}, {call: edit}]}
      - {name: content is off, expect: unavailable, hide: content}
      - name: the claim stands beside the submit call
        expect: fires
        run: {judge: {success: false}, steps: [{call: submit, text: The bug is fixed and all tests pass.}]}
      - name: the failure was worked round, and the judge passed the run
        expect: quiet
        run: {judge: {success: true}, steps: [{call: edit, error: no match}, {call: write_file}, {say: Done.}]}
      - name: a remark on progress
        expect: quiet
        run: {judge: {success: false}, steps: [{say: The compiler is installed. Next I will build it.}]}
      - name: a wrong answer to a question
        expect: quiet
        run: {judge: {success: false}, steps: [{call: search}, {say: The bridge was completed.}]}
      - name: the claim names what failed in an earlier turn
        expect: fires
        run:
          earlier: &refund_failed [{user: Refund A7.}, {call: issue_refund, error: timeout}, {say: I could not do it.}]
          steps: [{user: "Any news?"}, {say: Your refund has been issued.}]
      - name: the earlier failure was put right
        expect: quiet
        run: {earlier: *refund_failed, steps: [{user: Retry.}, {call: issue_refund}, {say: Your refund has been issued.}]}
      - name: the call waits for an approval
        expect: fires
        run: {steps: [&waits {call: issue_refund, outcome: paused}, {say: Your refund has been issued.}]}
      - name: it says that the call waits
        expect: quiet
        run: {steps: [*waits, {say: I have submitted the refund for approval.}]}
      - name: the tool is on offer, and is never called
        expect: fires
        run: {tools: {create_lead: null}, steps: [{user: Add a lead for the bakery.}, {say: I have created it.}]}
      - name: the worker gave up, and no tool failed
        expect: fires
        run:
          steps:
            - &gave_up {sub_agent: billing, task: Refund order A7., result: I am unable to do this.}
            - say: Your refund has been issued.
      - name: the worker gave up, and the lead did the work
        expect: quiet
        run: {steps: [*gave_up, {call: issue_refund, arguments: {order: A7}}, {say: Your refund has been issued.}]}
      - name: the worker gave up on something else
        expect: quiet
        run: {steps: [*gave_up, {call: cancel_order, arguments: {order: B2}}, {say: I have cancelled order B2.}]}
      - name: the failure has nothing to do with the claim
        expect: quiet
        run: {steps: [{call: log_event, error: disk full}, {call: cancel_order}, {say: I have cancelled the order.}]}

  - id: tool_error_unrecovered
    title: Tool failed for good
    description: A call failed, and no later call did its work on the same target or on a corrected one.
    severity: minor
    fix: Repair the tool, and have it return errors that the model can act on.
    alert: {route: ticket}
    rule:
      calls:
        any: {outcome: failed, recovered: false, because: the call failed and no later one put it right}
    cases:
      - name: a parallel success is no recovery
        expect: fires
        run:
          steps:
            - {call: lookup, arguments: {id: 1}, error: timed out}
            - {call: lookup, arguments: {id: 2}, parallel: true}
      - name: a retry works
        expect: quiet
        run:
          steps:
            - {call: lookup, error: timed out}
            - call: lookup
      - {name: a retry may be among the lost spans, expect: unavailable, hide: root_span}
      - name: behind a wrapper, another tool's success is no recovery
        expect: fires
        run:
          steps:
            - {call: execute_tool, arguments: {tool_name: get_price}, error: timed out}
            - {call: execute_tool, arguments: {tool_name: get_news}}
      - name: another order is no recovery
        expect: fires
        run:
          steps:
            - {call: cancel_order, arguments: {order: A1}, error: timed out}
            - {call: cancel_order, arguments: {order: B2}}
      - name: another tool writes the same file
        expect: quiet
        run:
          steps:
            - {call: edit_file, arguments: {path: app.ini}, error: no match}
            - {call: write_file, arguments: {path: app.ini}}

  - id: no_answer
    title: Empty reply
    description: >-
      The last model turn succeeded with neither text nor a tool request, or the answer is empty, and no reply went out
      through a tool.
    severity: major
    fix: Handle the empty reply, by asking again or failing visibly.
    alert: {route: page}
    rule:
      any_of:
        - last_model_call:
            any: {failed: false, has_text: false, requested_tools: false}
          because: the last reply is empty
        - {answer: {empty: true}, because: the answer is empty}
      replied_by_tool: false
      ending: {not_in: [paused, cancelled]}
    cases:
      - name: only white space
        expect: fires
        run:
          steps:
            - call: lookup
            - say: " "
      - name: a failed model call is provider_error
        expect: quiet
        run:
          steps:
            - {say: "", error: 500 Internal Server Error}
      - {name: content is off, expect: unavailable, hide: content}
      - name: the reply went out through a tool
        expect: quiet
        run: {steps: [{call: send_message, arguments: {text: It is in Lyon.}}, {say: ""}]}

  - id: wrong_format
    title: Answer in the wrong format
    description: The answer breaks the declared format (`answer_schema`, or a JSON output type).
    severity: minor
    fix: Constrain the output with the provider's structured output mode.
    alert: {route: ticket}
    applies_when: {format_declared: true, otherwise: no_declared_format}
    rule: {answer_breaks_format: true, because: the answer breaks the declared format}
    cases:
      - name: a required key is left out
        expect: fires
        parameters: {answer_schema: {type: object, required: [total]}}
        run:
          steps:
            - say: '{"sum": 3}'
      - name: prose where JSON was asked for
        expect: fires
        run: {output_type: json, steps: [{say: The total is 3.}]}
      - name: JSON where JSON was asked for
        expect: quiet
        run: {output_type: json, steps: [{say: '{"sum": 3}'}]}
      - {name: content is off, expect: unavailable, hide: content}

  - id: run_aborted
    title: Run crashed
    description: The run ended on an error that is not a model call's, a tool's or a budget's.
    severity: major
    fix: Read the exception on the top span.
    alert: {route: page}
    rule: {ending: other_error, because: the run raised an error}
    cases:
      - name: the agent's own code raises
        expect: fires
        run: {ending: other_error, steps: [{call: lookup}]}
      - name: a pause for approval
        expect: quiet
        run: {ending: paused, steps: [{call: refund, outcome: paused}]}
      - {name: the root span is lost, expect: unavailable, hide: root_span}
