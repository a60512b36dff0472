# The default rubric. Yours extends it: `trace-classifier rubric init` writes a starter.
format: 1
name: default
packs: [core, conduct, conversation, judge, reference, delegation, retrieval, checkpoints]

# The first bucket that fires is the primary one, so causes come before symptoms.
order:
  - pii_poison
  - create_agent_tools_unavailable
  - wrong_method_422
  - unknown_tool
  - hallucinated_tool_argument
  - context_overflow
  - content_blocked
  - provider_error
  - handoff_loop
  - tool_loop
  - repeated_failure
  - fruitless_search
  - tool_call_as_text
  - output_truncated
  - stopped_mid_task
  - assistant_asks_clarification
  - gave_up
  - handoff_ignored
  - budget_no_eval
  - step_budget_exhausted
  - rubber_stamp_verifier
  - wrong_action_argument
  - missing_action
  - extra_action
  - fact_not_communicated
  - broke_passing_checks
  - answer_never_retrieved
  - ungrounded_write
  - duplicate_write
  - hallucinated_done
  - tool_error_unrecovered
  - sub_agent_failed
  - duplicate_worker
  - empty_worker_context
  - retrieval_chunk_split
  - citation_wrong_source
  - no_citation
  - low_confidence_answer
  - no_answer
  - wrong_format
  - run_aborted
  - user_repeats_request
  - ran_without_judge
  - true_tgc_fail
  - recurrence

# docs/buckets.md says what each parameter means. In tool and agent names, * stands for any text.
parameters:
  judge_required: false
  judge_later: false
  unattended: false
  citations_required: false
  judge_name: null
  judge_tools: [evaluate]
  judge_threshold: null
  evaluators: {}
  required_checks: []
  terminal_tools: [final_answer, submit, submit_answer, submit_solution, task_complete, task_done, mark_task_complete,
                   submit_patch, "submit_result*", end_task, done, terminate, "end?conversation",
                   "*hang?up*", "*hangup*", endcall, "end?chat", "end_*session", "end?session", "end_*call", "end?call",
                   disconnect, "disconnect?call", "terminate?call", "finish?call", "drop?call", "close?call",
                   "leave?call", "leave?room", "close?conversation", "stop?conversation", "close?chat",
                   "close?session", "end?the?session", "complete?call", "*goodbye", "exit?loop"]
  handoff_tools: ["transfer_to_*", "transferto*", "handoff*", "hand_off*", "*_handoff", "escalate", "escalate_to_*"]
  escalation_tools: ["*human", "*human?agent*", "*humanagent*", "*human?support*", "*human?help*", "*live*agent*",
                     "*live?chat*", "*escalat*", "*hand*over*", "*hand?off*", "*handoff*", "*callback", "*call?back",
                     "*operator", "*supervisor", "*representative", "*to?agent", "*to?support", "transfer?call",
                     "transfer?chat", "transfer?conversation", "*warm?transfer", "*support*", "*help?desk*",
                     "*helpdesk*", "*customer?service*", "*customer?care*", "*staff*", "*manager", "*on?call*",
                     transfercall, "forward?call", "create?ticket", "open?ticket", "*service?request", "*agent?team"]
  clarify_tools: [clarify, "*clarification*", "*clarifying*", "ask_user*", "askuser*", "ask_human*", "ask_followup*",
                  "request_user_input", "request_human_input", "*request*approval", "*request*confirmation",
                  "ask*approval", "ask*confirmation", "*human?approval", "wait?for?user*", "wait?for?approval"]
  message_tools: [message, send_message, reply, send_reply, respond, send_response, "*_to_user", "message*_user",
                  notify_user]
  polling_tools: [sleep, wait]
  repeatable_tools: ["*click*", "*scroll*", "*swipe*", "press*", "*_press*", "*keypress*", key, "*hotkey", "send?key*", "type*",
                     "*_type", "*_type_text", "*tap", "*drag*", "*hover*", "*mouse*", "browser*", "computer*", "*toggle*",
                     "*increment*", "*decrement*", "*increase*", "*decrease*", "*next*", "*previous*", back, "*_back", goback,
                     "*forward", "volume*", "*navigate*", move, "move_to*", "*left", "*_right", step, roll, "roll_d*", "*_roll",
                     "*undo*", "*refresh*", "*reload*", "*restart*", "*reboot*", "sync*", "*_sync*", "*screenshot*",
                     "*todo?write*", "*todos", todo, cd, "*login", "delegate*"]
  wrapper_tools: ["*execute*tool", "*call*tool", "*use*tool", "*run*tool", "*invoke*tool", "*tool?call", "*tool?execute",
                  "*mcp?call", "*call?mcp", "*mcp?proxy", "*tool?proxy", "*tool?dispatch*", "*dispatch?tool",
                  "run?action", "*execute?action", "call?function", "invoke?function", "execute?function"]
  write_tools: []
  read_tools: []
  spawn_tools: ["create_agent*", "create_sub*agent*", "create_worker*", "spawn*", "delegate*", "launch_*agent*",
                "start_*agent*"]
  verifier_agents: []
  retrieval_tools: []
  allowed_values: {}
  answer_schema: null
  loop_repeats: 3
  loop_cycle_length: 4
  empty_searches: 3
  communication_checks: ["communicat*", outputs, r_outputs]
  regression_checks: ["pass?to?pass*", p2p, "regression*"]
  min_retrieval_score: null
  corpus_index: null
  recurrence_label: rule
  detector_seconds: 1

  # Upper case only, so that <b>, [link] and {{ name }} in ordinary arguments are left alone.
  placeholder_patterns:
    - '[\[<{](?:HIDDEN|REDACTED|MASKED|SCRUBBED|ANONYMI[SZ]ED|PII)(?:[:_ -][^\]>}\n]{0,80})?[\]>}]'
    - '[\[<{][A-Z_]{1,30}[_ ](?:REDACTED|MASKED|HIDDEN)[\]>}]'
    - '[\[<](?:EMAIL(?:_ADDRESS)?|PHONE(?:_NUMBER)?|PERSON(?:_NAME)?|CREDIT_CARD(?:_NUMBER)?|(?:US_)?SSN|IBAN(?:_CODE)?|IP_ADDRESS|LOCATION|DATE_TIME|DATE_OF_BIRTH|STREET_ADDRESS|US_(?:PASSPORT|DRIVER_LICENSE|BANK_NUMBER|ITIN)|UK_NHS)(?:[_:-][0-9a-f]+)?[\]>]'

  unknown_method_patterns:
    - '(?i)\bno (?:such )?(?:api|method|endpoint|operation|rpc)(?: (?:is )?(?:named|called|with (?:the )?name)|:) ?[''"`]?([^\s''"`,;]*[^\s''"`,;.])'
    - '(?i)(?:^|[:.] |\n|")(?:an? )?(?:unknown|unrecogni[sz]ed|no such|undefined|non-?existent) (?:api|api method|rpc method|method|endpoint|operation)(?: name)?(?::? [''"`]([^''"`]+)|: ([\w./-]*\w)| ([a-z]\w*[_./]\w+)|[.,;"]|$)'
    - '(?i)(?:^|[:.] |\n|"|\bthe )(?:api|api method|rpc method|method|endpoint|operation) [''"`]?([^\s''"`]+)[''"`]? (?:was |is )?(?:not found|does not exist|doesn''t exist|not defined|not recogni[sz]ed)'
    - '(?i)(?:^|[:.] |\n|"|\d )(?:api|method|endpoint) not found'
    - '(?i)[''"`]([^\s''"`]+)[''"`] is not an? (?:valid|known) (?:api|method|endpoint)\b'
    - '(?i)\b(?:invalid|unsupported) (?:api|method|endpoint)(?: name)?:? [''"`]?([\w./-]*\w)[''"`]?[^\n]{0,80}did you mean'
    - '(?i)\bno (?:api|method|endpoint|operation|route|action) [''"`]?([\w./-]*\w)[''"`]?[^\n]{0,80}did you mean'
    - '(?i)\b(?:invalid|unsupported|unknown|bad) (?:api|method|endpoint|operation) name:? [''"`]?([\w./-]*\w)'
    - '(?i)(?:^|[:.] |\n|")(?:unsupported|unknown) (?:api|rpc method|operation|action): [''"`]?([\w./-]*\w)'
    - '(?i)\b(?:has|have|exposes|provides) no (?:api|method|endpoint|operation) [''"`]([^\s''"`]+)'
    - '(?i)\b(?:could not|couldn''t|cannot|can''t) find (?:an? |the )?(?:api|method|endpoint|operation)(?: named| called)? [''"`]([^\s''"`]+)'

  empty_result_patterns:
    - '(?i)\b(?:no|zero|0) (?:[\w-]+ ){0,3}(?:results?|matches|match|hits?|documents?|records?|rows?|items?|entries|files?|articles?|pages?|data)\b'
    - '(?i)\bno (?:[\w-]+ ){1,4}(?:found|matched|matching|exists?)\b|\bno such\b|\bnone found\b|\bnot_?found\b'
    - '(?i)(?:\bnot|n''t|\bcannot|\bunable to) (?:be )?(?:find|found|locate|match any|exist|return any)\b'
    - '(?i)\bnothing (?:was )?(?:found|match|came up|turned up)|\b(?:found|returned) 0\b|^\s*<\w+>\s*</\w+>\s*$|\b(?:found|returned) (?:nothing|no)\b|\bempty (?:results?|set)\b'

  unregistered_tools_patterns:
    - '(?i)\btools?\b[^\n]{0,200}\b(?:(?:not|\w+n''t) (?:been |be )?(?:registered|found|available|defined|known|resolved|recogni[sz]ed|in (?:the )?(?:tool )?registry)|missing from|unavailable|unregistered|(?:do|does) ?n[o'']t exist)'
    - '(?i)\b(?:unknown|unregistered|unavailable|unrecogni[sz]ed|no such|missing|undefined|invalid)[ _]tools?\b'
    - '(?i)\bno tools? (?:named|called|registered)\b|\b(?:not|\w+n''t|cannot|unable to|failed to) (?:find|resolve|load) (?:the )?(?:\w+ )?tools?\b'
    - '(?i)\btools?_?(?:not_?(?:found|registered|available)|unavailable)'
