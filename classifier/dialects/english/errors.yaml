# How errors are worded in plain English. `content.words.english` says how these lists are read.
# What only one framework or provider says is among its convention's `words`. A name that ends in `_type` is for a class.

# A call that was turned down
no_such_tool_type: ['(?:nosuch|unknown)tool', 'tool_?not_?found', unknown_tool, no_such_tool]
invalid_type:
  - validation_?(?:error|exception)
  - invalid_?tool_?(?:input|arg)
  - toolinputparsing
  - zoderror
  - invalid_(?:arguments|params)
invalid_arguments:
  - validation ?errors?\b
  - validation failed
  - failed (?:schema )?validation
  - invalidtool(?:input|arguments)
  - invalid (?:json )?(?:input|arguments?|parameters?|params) (?:for|to) (?:the )?(?:tool|function)
  - invalid (?:tool )?(?:arguments|parameters|params)\b
  - missing \d+ required (?:positional|keyword-only) argument
  - unexpected keyword argument
  - missing required (?:argument|parameter)
  - is a required property
  - '"msg": "(?:input should|field required)'
  - tool's input schema
  - did not match (?:the )?expected schema
  - argument \S+ (?:is required|has type)
  - (?:parse|parsing) (?:the )?tool (?:call )?(?:arguments|input)
wrong_method: ['no (?:api|method|endpoint) (?:named|with name)']
program_output:
  - traceback \(most recent
  - \bexit(?:ed with)?[ _](?:code|status)\b
  - \breturn_?code\b
  - \bstd(?:err|out)\b
  - (?m:^)\s+at \S
  - ':\d+(?::\d+)?: (?:error|warning)'
  - '(?m:^)usage: '

# Signals that are raised as errors
cancelled:
  - '(?:^|: )%cancellation%\W*$'
  - \bcode = canceled\b
  - ^(?:\d+ |statuscode\.)cancelled\b
  - ^(?:prompt|request|run|task|operation|stream|agent|turn|call)_?cancell?ed(?:error|exception)?(?:$|[:(])
  - ^(?:\w+\.)*%stopped_type%(?:error|exception|signal)?(?:$|[:(])
stopped_type:
  - (?:%party%|call|speech|playback)_?(?:h[au]ng_?up|disconnect(?:ed)?|interrupt(?:ed|ion)?|ended|left)
  - (?:interrupted|ended)_?by_?%party%
  - barge_?in
  - hang_?up
  - websocketdisconnect
  - stop_?(?:agent(?:_?run|_?loop)?|response)
party: [user, caller, customer, participant, 'remote[ _]?party']
cancellation:
  - context cancell?ed
  - '(?:th(?:e|is) |a )?%work% (?:was |has been )?(?:aborted|cancell?ed)(?: by (?:the )?(?:user|client|caller))?'
  - the user aborted a request
  - signal is aborted without reason
  - client (?:disconnected|closed request)
  - '(?:the )?%party% (?:has )?(?:hung up|disconnected|interrupted(?: the \w+)?|ended the call)'
  - (?:\w+ )?(?:was )?interrupted by (?:the )?%party%
  - cancell?ed by (?:the )?(?:user|client)
work: [operation, request, 'task(?: \d+)?', stream, run]
handoff_type:
  - \w*(?:hand_?(?:off|over)|handed_?(?:off|over)|transfer(?:red)?_?to|escalat\w*to)\w*
  - (?:agent|call|chat|conversation)_?(?:transfer|escalat)\w*
  - (?:transfer|escalation)_?(?:complete|finished|done|succe|requested|initiated|signal)\w*
  - (?:routed|forwarded|passed)_?to_?(?:human|agent|operator)\w*
  - (?:human|agent|operator)_?take_?over\w*
handoff_failed_type: ['%signal_failed_type%', error, loop, limit, max, not, account]
signal_failed_type: [fail, time, expired, denied, reject, invalid, unavailable]
handoff_failed: [fail, error, '\bnot?\b', n't, cannot, unable, unavailable, 'timed? ?out']
pause_type:
  - \w*(?:approval|confirmation|(?:human|user)_?input|consent|elicitation)_?(?:required|needed|pending|requested)\w*
  - \w*(?:needs?|requires?|awaiting|pending|(?:wait|waiting|paused?)_?for)_?(?:human_?|user_?)?%awaited_type%\w*
  - (?:%whole_run%|flow)_?(?:paus|suspen)\w*
  - wait(?:ing)?_?for_?user\w*
  - (?:pause|suspend)_?(?:%whole_run%|signal)\w*
  - (?:human|hitl|node|tool|agent)_?interrupt(?:exception|signal)?
  - human_?in_?the_?loop(?:exception|interrupt|signal)?
  - input_?required
awaited_type: [approval, confirmation, input, review, human]

# Limits on a whole run
budget_type:
  - max_?(?:agent_?)?(?:turns|steps|iter|rounds)
  - calls?limit
  - (?:step|turn|iteration)s?_?limit
  - budget_?(?:exceeded|exhausted)
  - toomany(?:steps|turns|iterations)
budget:
  - \bmax(?:imum)?[ _](?:number of )?(?:(?!retr)\w+[ _]){0,2}(?:turns|steps|iterations|rounds|llm calls|tool calls)
  - recursion limit of
  - \b(?:step|turn|iteration|tool call|model call) (?:limit|budget)
  - token budget
  - exceed(?:ed)? the \w+_limit of
  - \bbudget (?:is |was )?(?:exhausted|exceeded)
  - ^token_?limit
  - \b(?:(?:maximum of|limit of|exceeded) \d+|too many|out of) (?:turns|steps|iterations|rounds)\b
time_limit:
  - \b%whole_run%(?:[ _]?(?:run|execution))?[ _]?(?:timed?[ _]?out|exceeded (?:its |the )?\w* ?(?:time|deadline))
  - time[ _]?(?:limit|budget)
  - wall[ _-]?(?:clock|time)
  - max(?:imum)?[ _](?:execution|run|running)[ _]?(?:time|duration)
whole_run: [agent, run, task, workflow, execution, session, episode, trial, crew, graph]
timeout: ['timed?[ _]?out', deadline]

# Why a provider failed
context_overflow:
  - context[ _]?(?:length|window|size|limit)?[ _]?(?:exceeded|overflow)
  - max(?:imum)? (?:context|prompt|model) length
  - exceed\w* (?:the |this )?(?:model's |available |maximum )*(?:context[ _](?:length|window|size|limit)|token limit of)
  - (?:prompt|input|request|conversation|messages?) (?:is |are )?too (?:long|large)(?! for \S+ in org)
  - (?:input|prompt) token count[^\n]{0,40}exceeds
  - too many (?:input|prompt|total) tokens
  - reduce the length of
  - exceed\w* (?:the )?model(?:'s)? (?:max\w* )?token limit
  - input length (?:and|exceeds)
  - input tokens exceed
  - (?:not fit|longer than)[^\n]{0,30}context
content_blocked:
  - content[ _]?(?:filter|policy|moderation|blocked)
  - prohibited[ _]content
  - guardrail[ _]?(?:\w+ )?(?:interven|block|trigger|violat)
  - flagged (?:as|for|by)
  - blocked (?:by|due to|for) (?:\w+ ){0,2}(?:guardrail|safety|polic|filter)
  - (?:inappropriate|sensitive|unsafe|high.risk) content
  - (?:our|the) (?:safety system|usage polic)
provider_busy_type: ['rate_?limit', overload, throttl, 'time_?out', connection, authenticat, '^(?:429|5\d\d)$']
# It has nothing to do with the size or the content of the request.
another_cause: [
  'rate.?limit', too many requests, quota, credit, billing, balance, overload, capacity, throttl, exhausted,
  'timed?.?out', connect, network, reset, closed, unavailable, internal, 'server.?error', gateway, auth, 'api.?key',
  permission, forbidden, 'not.?found', does not exist, unsupported, not supported, 'unknown (?:parameter|model)',
  required, 'invalid (?:value|schema|type)', must be followed, '\b(?:40[1-48]|429|5\d\d)\b']

withheld: [redacted, '\[scrubbed']

# A guardrail's decision, by how it starts
guardrail_blocks: ['(?:guardrail_)?(?:block|den[yi]|reject|interven|halt|abort|trip|fail)']
guardrail_passes: [allow, pass, none, ok, safe, continue, approve, success]
# In the name of an attribute of an agent's span
stopped_early: [cancel, interrupt, abort, tripwire, suspend, paus]
