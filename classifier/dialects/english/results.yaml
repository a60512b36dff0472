# How tools word their results in plain English. `content.words.english` says how these lists are read.

# A person or a policy said no, so the call never ran.
declined:
  - \b%person% (?:has |explicitly )?(?:%said_no%|cancell?ed(?= th| it| ex)|skipped|aborted|said no|(?:clicked|pressed|chose) (?:deny|reject|cancel|no)\b|dismissed|chose not)
  - \b%person% (?:has |explicitly )?(?:does|did) ?n[o']t (?:want to (?:proceed|take)|approve|allow|grant|confirm|consent)
  - ^\W*(?:the )?%person% cancell?ed\W*$
  - ^\W*(?:the )?(?:customer|caller) (?:chose not|declined to|did not (?:approve|confirm))
  - ^\W*not approved\W*$
  - \b(?:%said_no%|cancell?ed|skipped)[ _]by[ _](?:the |an? )?%person%\b
  - \b%prevented%[ _](?:by|due to|under)[ _](?!cors|robots)(?:[\w'-]+ ){0,3}%policy%\b
  - \b(?:policy|guardrail) (?:denied|triggered|tripped|blocked|rejected|forbids|prohibits|does ?n[o']t (?:allow|permit))
  - \b(?:approval|consent|confirmation) (?:request )?(?:was )?(?:%said_no%|not (?:given|granted))
  - '^(?:error: )?(?:the |this )?(?:tool (?:call|use)|(?:tool )?execution)[ -](?:was |is )?%said_no%\W*$'
  - ^permission (?:to use|for this tool use)[^\n]{0,200} (?:has been|was) denied
  - '"%said_no%", ?"\w*by": ?"%person%'
the_call: ['\b(?:tool|call|execution|operation|action|request|cancellation)\b', '^\W*\w+[ _]by\b']
person: [user, human, operator, reviewer, approver, 'admin(?:istrator)?', manager, supervisor]
said_no: [declined, rejected, denied, refused, disallowed, vetoed, not approved]
prevented: ['%said_no%', blocked, prevented, not allowed, not permitted]
policy: [policy, policies, 'guardrails?', hook, 'permission (?:rules?|settings)']

# The call waits for an approval, for input or for someone to sign in.
waiting:
  - '\b%waits_for%(?: [\w''-]+){0,3} (?:%assent%|(?:user|human|further|your) input)\b'
  - \b(?:%assent%|(?:user|human) input) (?:is )?(?:required|needed|pending|requested)\b
  - \bapproval request (?:was |has been )?(?:sent|created|raised)\b
  - \bwaiting (?:for|on) (?:the |an? )?%person%
  - \bmust (?:first )?be approved
  - \bplease (?:confirm|approve)\b|^\W*are you sure\b|\bagain with \W?confirm
  - ^\W*(?:please )?(?:enter|provide) [^.\n]{0,40}\b(?:code|otp|pin)\b[^.\n]{0,60} to (?:finish|continue|complete|confirm|proceed)
  - '\b(?:awaiting|pending|waiting (?:for|on))(?: \w+){0,3} (?:auth\w+|sign[ -]?in|log[ -]?in)'
  - \b%sign_in%\b[^\n]{0,120}\b%go_to%\b[^\n]{0,40}https?://(?!\S*(?:docs|developer|help|errors?)\b)
  - \b(?:visit|open|follow|click)\b[^\n]{0,200} to (?:sign[ -]?in|log[ -]?in|authori[sz]e|authenticate|grant)
waits_for: [
  'requires?', 'needs?', 'awaits?', awaiting, pending, 'waiting (?:for|on)',
  '(?:held|queued|paused|on hold) (?:for|until)', '(?:sent|submitted|forwarded|routed)(?: \w+){0,5} for']
assent: [approval, confirmation, consent, 'sign-?off', review]
sign_in: ['sign[ -]?in', 'log[ -]?in', 'authori[sz](?:e|ation)', 'authenticat(?:e|ion)', connect your]
go_to: [at, 'visit\w*', 'open\w*', link, here, url, via, go to]
not_waiting: ['(?:\bno|\bnot|n''t|\bwithout|no longer)(?: \w+){0,2} $']
waiting_status:
  - '(?:pending|awaiting|needs?|requires?|waiting(?: for| on)?|(?:held|queued|submitted) for)(?: \w+)? (?:%awaited%|user|human)'
  - (?:task state )?(?:\w+ )?%awaited% (?:required|needed|pending)
awaited: ['%assent%', input, action, 'auth\w*', 'log ?in', 'sign ?in', '%person%', 'info\w*', details, clarification, otp, '[2m]fa']
# The thing was made, but may not hold yet.
unsettled_status: [
  ^incomplete$, '(?:pending|awaiting|needs|requires|waiting.for).(?:payment|deposit|signature|verification)\w*', 'payment.(?:pending|required)']

# The agent behind the call reached its limit.
cut_off:
  - ^\W*(?:(?:the )?(?:sub-?)?agent|worker)\b[^.\n]{0,40}\b%stopped%\b[^.\n]{0,40}\b%limit%
  - ^\W*(?:reached (?:the )?)?max(?:imum)?[ _](?:number of )?(?:turns|steps|iterations)(?![a-z])
stopped: [stopped, reached, hit, exceeded, ran out, cut off]
limit: [limit, 'max\w*', turns, steps, iterations, budget]

# What any tool may say of a request that it turns down, and none says as its data
complaint:
  - \bnot (?:provided|specified|supplied|given)\W*$
  - \bmust be one of\b
  - \bplease choose (?:from|one)
  - ^\W*missing (?:required|mandatory)
  - \bis not a (?:valid|known|registered) (?:tool|function)
  - ^\W*(?:(?:permission|access) denied|unauthori[sz]ed\W*$|refusing to|rate limit (?:exceeded|reached))
  - \b(?:\w+_\w+|parameter|argument|field) (?:is|are) (?:required|missing|invalid|not valid)\b
  - \bnothing (?:was|has been) (?:changed|done|saved|written|sent)\b
# The framework's own words, however long the list of tools after them, and whatever kind of tool the name suggests
not_a_tool:
  - \S{1,100} is not an? (?:valid|known|registered|available) (?:tool|function)\b
  - (?:there is no tool (?:named|called)|model tried to call unavailable tool)\b
  - (?:the )?tool \S{1,100} (?:does not exist|is not (?:registered|available))
  - function \S{1,100} is not found in the tools
bad_value: ['\bnot (?:a )?valid\b', '^\W*(?:invalid|missing) \w', '\byou (?:are not|do not have) \w+']

# A write's answer
refusal: ['\b%refusal_word%\b', n't\b]
refusal_word: [
  not, cannot, unable, never, nothing, no such, no longer, no permission, no access, 'no changes?',
  'no \w+ (?:found|with|named|exists|left|available|matche\w+|provided|specified)',
  invalid, incorrect, missing, unknown, 'unrecogni[sz]ed', required, must, refus\w+, rejected, denied, declined,
  failed, failure, unsuccessful, insufficient, exceed\w+, expired, locked, unsupported, sorry, unavailable, unreachable,
  forbidden, 'unauthori[sz]ed', prohibited, ineligible, read-only, 'timed? ?out', aborted, 'conflicts?', blocked,
  throttled, exhausted, crashed, limit reached, 'already (?:taken|exists|in use|occupied)', 'disabled(?= for)',
  '(?:window|period|deadline|registration|sales?) (?:has |is )?(?:closed|ended|passed|over)', ^duplicate, ^0 \w+s,
  'too (?:many|few|long|short|large|small|big|high|low|late|early)', out of, outside of, sold out, fully booked, is full,
  can only, 'only \w+(?: \w+){0,3} (?:can|may)', 'please (?:provide|specify|choose|enter|try|use)']
# Quotations, addresses and reassurances, whose words say nothing against the call
harmless:
  - (?<!\w)'[^'\n]{0,200}'
  - '"[^"\n]{0,200}"'
  - '`[^`\n]{0,200}`'
  - \S*[/@]\S*
  - '\b(?:no|0|without(?: any)?) (?:errors?|fail\w+|conflicts?)'
  - \bno (?:\w+ ){1,2}(?:is )?(?:required|needed)
  - \bnothing (?:else|more)\b
  - \bthis (?:action )?can(?:no|')t be (?:undone|reversed)
  - \b\d+ out of \d+
success:
  - \b(?:%barring_state%|%past%|%success_word%)\b
  - ^\W*(?:\w+ing\b|(?:none|null)\W*$)
  - \b(?:id|number|ref|reference)\b\W+(?:is )?\S*\d
  - '[\u2705\u2713\u2714]'
past: [
  '\w{3,}ed', used, sent, resent, set, reset, put, paid, done, made, written, wrote, built, sold, bought, ran, gone,
  split, shut, frozen, withdrawn, taken, given]
success_word: [
  success, successful, successfully, ok, okay, fine, good, 'true', 'yes', 'thanks?', now, complete, ready, live,
  confirmation, will, way]
# These look like signs of success, but are so only from the tool that is named for them.
setback: [
  skipped, 'cancell?ed', ignored, interrupted, dropped, suspended, disabled, stalled, occurred, something, pending, needed,
  '%barring_state%']
# A state that may be the reason for a refusal, as in "the channel is archived"
barring_state: [
  '(?:is|are|has) (?:closed|archived|protected|restricted|limited|frozen|occupied|taken|banned|discontinued|paused)',
  '(?:is|was) (?:used|\w+ed (?:to|by|for) (?:another|someone))']
# Before a sign of success, they take it back.
undoes: ['(?:\b(?:not?|never|nothing|cannot|be|being|already|to|if|until|only|fully)|n''t)(?: \w+){0,2} $']

# Any other tool's answer
trouble: ['\b%trouble_word%\b']
trouble_word: [
  '(?<!no )(?<!0 )(?<!without )(?:errors?|failures?|failed)(?!-| (?:are|handling|rates?|logs?|codes)\b)',
  exception, 'timed? ?out', denied, refused, rejected, declined, forbidden, 'unauthori[sz]ed', unavailable, unreachable,
  invalid, unable to, '(?:can|could|did) ?n[o'']t', is down, went wrong, insufficient, unsupported,
  'not (?:allowed|permitted|responding|supported)', rate limit, not found, 'does ?n[o'']t exist', no such]
about_finding: ['\b(?:find|found|match|results?)\b']
no_hits: ['\b(?:did|could) ?n[o'']t (?:return|find|match) any\b']
own_failure:
  - \s*(?P<subject>(?:[\w#-]+ ){1,4}?)(?:has |was )?(?:failed|declined|rejected|denied)\b
  - \s*failed\W*$
  - \s*(?:sorry, )?(?:could ?n[o']t|unable to|cannot) (?P<action>[\w -]{1,40})
english: ['\b%common_word%\b']
common_word: [
  the, and, is, are, was, were, has, have, of, to, for, with, from, at, by, it, this, that, you, your, not, 'on', 'off',
  out, up, all, or, found, '\w{2,}(?:ed|ing|ly|ght|ful)', '\w*(?:th|wh|sh|ow|ay|oo)\w*']

# A result in a history, where a failure may bear no mark
worked: ['\bsuccess(?:ful(?:ly)?)?\b', '^\W*(?:ok|okay|done|true|yes|none|null)\W*$', '^(?:\S+ ){0,6}%done%\b']
done: [
  verified, authenticated, confirmed, 'completed?', created, updated, changed, saved, sent, issued, refunded, booked,
  'cancell?ed', deleted, added, scheduled, processed, submitted, transferred]
doubt:
  - \b%doubt_word%\b
  - n['\u2019]t\b
  - \b(?:request|operation|transaction|payment|call|task|job) (?:was |has been )?cancel
doubt_word: [
  'not?', never, nothing, none of, cannot, already, only, must, be, being, 'needs?', if, unless, until, before, but,
  without, partial\w*, '0', zero, 'expired?', locked]

# How a text begins that is plainly an error's
error_opening:
  - \[?%error_kind%?(?:error|exception)\]?%error_sequel%
  - \[error\]
  - <(?:tool_use_)?error>
  - an (?:unexpected )?(?:error|exception) (?:has )?occurred
  - traceback \(most recent
  - (?:tool )?(?:execution|call) failed
  - failed to \w
  - (?:http )?[45]\d\d:? %http_error%
  - '(?:response )?status code(?: is|:)? [45]\d\d\b'
  - no api named\b
  - (?:unknown|no such) (?:tool|function)\b
  - tool (?:\S{1,80} )?not found\b
  - \d+ validation errors?\b
error_kind: ['(?:tool|mcp|http|api|execution|input validation) ']
error_sequel:
  - \s*(?:[:!]|- |$)
  - ' -?\d{3,5}\b(?!-)'
  - ' (?:while|when|in|from|code|occurred|during)\b'
  - ' \w+ing\b(?! (?:is|are|in|and|best|guide)\b)'
http_error: [
  bad request, bad gateway, unauthorized, unprocessable, forbidden, not found, too many requests, client error,
  '(?:internal )?server error', service unavailable]

# The verbs of tools whose work leaves something cancelled
stops_things: [cancel, close, delete, remove, terminate, kill, void, revoke, refund, unsubscribe]
