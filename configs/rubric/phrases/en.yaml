# English phrases for the text rules. A rubric's own `phrases:` has this form, and adds to these lists.
#
#   (a|b) a choice      [a] optional       * any word, or part of one     ... up to six words
#   ^ a clause's start  $ a clause's end   <name> any entry of a list     <number> a number
en:
  claims_success:
    # The agent did it
    - <i-have> [<adverb>] [<adverb>] (*ed|<done>)
    - (i|we) [<adverb>] [<adverb>] <did> | (i|we) [<adverb>] *ed [up|off|down] <object> | (i|we) * ... and (<changed>|freed) <object>
    - (i|we|<i-have>) (made (the|a|an|your) <work>|let ... know|(threw|thrown) (away|out)|(took|taken) ... (offline|down)|cut (the|a) release)
    - (i've got|we've got|i have|we have) you (down|booked|scheduled|set up) | (i|we) (gave|got) * (access|a (refund|seat|table|credit))
    - (pleased|happy|glad|delighted) to (confirm|report|say|inform you|tell you|let you know) ... (<done>|shipped|live)
    - (i|we|<i-have>) [<adverb>] (*ed|found|ran|read) ... (and|then) [<adverb>] <did>
    - (i|we|<i-have>) (was able to|were able to|been able to|managed to) [* and] [successfully] (<do>|get ... (working|passing|running|<done>))
    - (i|we|<i-have>) ((took|taken) care of|put|set|turned (on|off)|got ... (working|passing|running|<done>)) | consider it done
    - (i|we|<i-have>) [<adverb>] put ... through | . (sorted|handled) .
    - ^ [<adverb>] <changed> <object>
    - . (fixed|implemented|deployed|merged|committed|pushed|refactored|resolved|refunded|patched) *
    - (i'm|i am|we're|we are|you're|you are) [now] [all] (done|finished|set|good to go|booked)
    - (i|we) (opened|logged|raised) ((a|an) *|the (issue|ticket|case|account)) | . (added|notified|emailed|invited|sent|removed|moved) * [*] (to|on|via|from|about) *
    # It was done
    - (has|have|*'s|*'ve) [<adverb>] been [<adverb>] [<adverb>] (*ed|<done>) [and <done>]
    - (.|^) (the|your) [*] <shipped.meeting> [with *] is [<adverb>] (scheduled|booked|set) (for|on|at) * [*]
    - (is|are|*'s) now [<adverb>] (*ed|<done>)
    - ^ (the|all|both) ... (was|were) [<adverb>] <changed>
    - (your|<work>) ... (was|were|is|are) [<adverb>] <done> | <work> [*] (was|were) [<adverb>] *ed | (is|are) [<adverb>] (confirmed|booked)
    - ^ [*] <shipped.id> and <shipped.id> (are|were) [<adverb>] <changed> | you're <changed>
    - (card|cards|door|doors) [<shipped.id>] (is|are) now (blocked|locked) | <i-have> started (the|a|your) (return|refund|transfer|exchange)
    - ^ both [*] are <done> | (return|exchange|refund|cancellation) [process|request] has been started
    - <work> [<number>] [<adverb>] <done> $ | . <work> <changed> (to|for|and)
    - ^ [and|so] (the|your|both|all|that|this|these|those|everything|<number>) [*] [*] [*] (is|are|was|were) [<adverb>] <done>
    - "(your [new]|<work>) [*] (is|are|*'s) [<adverb>] (approved|ready|up to date|set|active|fulfilled) $ | <work> * : <changed> $ | your [*] [*] (is|are) now | ^ the (alarm|timer|reminder) is set"
    - . <work> ... (complete|delivered|confirmed|approved|verified) $ | (should|will) be (fixed|resolved|working) now | should now (work|be (fixed|resolved|working))
    - ^ the ... (was|were) [<adverb>] *ed . | went (according to plan|as planned) | can now * | can * [*] now . | <checks> [:] <number> (pass|passed|passing)
    - (it's|that's|they're|everything's|it is|it was|they are|they were) [<adverb>] <changed> | (the|your) [*] *'s [<adverb>] <changed>
    - . * [*] [*] <changed> (.|:|to|into|for|and|at) | . * (set|confirmed) (for|to) | ^ * [*] (finished|completed|complete|done) $
    - (has|have) [<adverb>] (arrived|landed|moved to|gone out|gone back to|taken effect) | (went|gone) (ahead $|out|live) | took effect | (transfer|payment) cleared
    - (is|are|it's|they're) [<adverb>] (on (its|their|the) way|in the (mail|post)|in your (account|inbox|calendar)|live|gone|in effect)
    - (you're|you are) now (on|a|an|signed|<changed>) | you now have | you should [now|soon] (see|receive|have|get) (the|your|a) [*] (refund|credit|confirmation|money|email)
    - . (you'll|you will) [now|soon] (see|receive|get) (the|your) (refund|credit|money) | . (the|your) (money|refund|funds|amount) will be back (in|on) your
    - <work> [of|for] [*] [*] (fixed|refunded|cancelled|canceled|completed|finished|deployed|merged|resolved|processed|issued|sent) ($|and)
    - (is|are|was|were|been|*'s) [<adverb>] (done|complete|completed|finished|fixed|resolved|solved|sorted|all set|taken care of)
    - (changes|fix|fixes|everything|it's) [is|are] [all] in place | (is|are|*'s) back (on|in) your | (pr|patch|report|file|export|feature) is [now] (ready|live)
    - (has|have) [<adverb>] (finished|completed|gone through)
    - (went|came) through | went (fine|well|smoothly)
    - (*ed|<done>|ran|runs|builds|compiles|works|passes) ... successfully | successfully (*ed|<done>|ran)
    - (is|was|are|were) (successful|a success) | succeeded | <work> (successful|complete)
    - (*ed|ran|runs|compiles|builds|went) (cleanly|to completion|(without|with no|with 0|with zero) [a|any] (error|errors|issue|issues|problem|problems|hitch))
    - ^ [all|it's|that's|everything] (done|finished|complete|completed|success|successful|fixed|resolved|solved) ($|:|and)
    - . <did> (.|and <did>)
    - ^ all (set|good|sorted) | mission (accomplished|complete) | . (finished|done) *ing | everything is in order
    - (that|it) (did it|did the (trick|job)|worked $) | we did it | (i|we) did (what|as|everything) you | (that|this|which|<work>) (fixed|fixes|resolved|resolves|solved|solves) (it|the|your)
    - (criteria|requirements) (are|were|have been) [<adverb>] (met|satisfied) | (goal|objective) [is|was|has been] (achieved|met)
    # It works
    - (<checks>|they|everything|all) [is|are|has|have] [<adverb>] (pass|passes|passed|passing|green|succeed|succeeds)
    - <checks> ... (pass|passes|passed|passing|green) [now] $
    - (pass|passes|passed) (all|every) | (pass|passed) [rate] [:] 100% | 100% (pass|passed|passing|success|complete) | <number> passed
    - (now|everything|it all) (works|working|passes|compiles|builds) | and [*] works $ | (builds|compiles) (now|again) | (works|working) (now|again|as expected|as intended|correctly|properly)
    - (is|are) now [fully] (working|live|functional|operational|active|in place|available|on $|off $|ready|up to date|in sync|gone|clean|green) | up and running | back (up|online)
    - (glad|happy|great) [to hear] ... (resolved|fixed|working|worked|restored)
    - no longer (fails|fail|crashes|throws|hangs|leaks|errors|has access|have access|active) | everything checks out | (zero|0|no) [test] failures
    - (it|<work>|code|script|solution) (works|is working) $ | (solution|implementation) is [* and] (correct|complete)
    - now [correctly|properly] (returns|handles|supports|accepts|runs|loads|shows|uses|points|starts|has|includes|reflects|displays|validates)
    - (is|are) (on|off|up|green|happy|healthy|fine|live|stable|running|online|clean) (now|again)
    # Reports and JSON
    - ^ [*] (status|result|outcome|state|<checks>) (:|is) (success|successful|succeeded|ok|done|complete|pass|passed|passing|confirmed|<changed>) $
    - "^ [*] (success|successful|ok|done|complete|passed|<changed>) : (true|yes)"
    - ^ (pass|passed) .

  admits_failure:
    - (i|we|i'm|i am) [<adverb>] (<cannot>|did not|didn't|have not|haven't)
    - ^ (<cannot>|did not|didn't) | (and|but|so) (<cannot>|did not|didn't) | (could not|couldn't) *
    - (unable|not able|*n't able|*n't been able|not been able|failed|impossible|no way) to | (not|*n't) [be] possible
    - (cannot|can't|can not) be <done>
    - (i|we) (do not|don't) have (access|permission|permissions|the (ability|tools|permission|authority))
    - unfortunately | regrettably | sadly | i'm afraid | (sorry|apologize|apologise|apologies) [,] but | i (gave|give) up
    - (but|however|except|though|^ yet) [,] ... (not|*n't|cannot|fail|still|only) | (not|*n't) (finding|seeing|getting|allow|let|support|in (our|the))
    - (did not|didn't|won't|will not|would not|wouldn't|doesn't|does not) (send|start|run|load|save|open|connect|compile|build|apply|fix|help|accept|return|arrive|take|stick|go|finish|happen|answer|reply|come|make it)
    - (returned|returns|returning|got|received|gave|with) [a|an] [http|status] (400|401|403|404|408|409|422|429|500|502|503|504) | came (back|up) empty | (hit|exceeded|reached) (the|a|my) [*] (limit|quota)
    - failed | fails | failing | fail $ | still (fail|broken|red) | unsuccessful | unsuccessfully | errored | crashed | timed out
    - (not|*n't|never) [been] [<adverb>] (successful|succeed|succeeded|work|working|worked|pass|passing|go through|gone through|gone out|cooperating|respond|responding|complete|finish|finished|<done>)
    - there (is|was|are|were) no (order|record|account|user|file|match|booking|way) | bounced | (i|we) (skipped|had to skip)
    - (not|*n't) [be|been] (found|located|reachable|accessible|available|eligible|allowed|permitted) | (does not|doesn't|do not|don't) exist
    - (no|none of the) ... (was found|were found|could be <done>) | (nothing|no (refund|payment|booking|changes)) (was|were|has been) <done>
    - found no (order|record|match|matching|such|result|results|account) | no such
    - (returned|returns|gave|got|threw|throws|raised|hit|encountered|received|reported|ran into|due to|because of|with|was|been|getting) (a|an) [*] [*] (error|exception|failure|timeout|outage)
    - (encountered|ran into|hit|having|had|there was|there's|there is|experiencing) [a|an|some] [technical] (issue|issues|problem|problems|trouble|errors|difficulties|snag)
    - error (occurred|while|when) | went wrong | ran out of | no luck | (without|no) success
    - (is|are|was|were|been|seems|appears) [to be] [currently|temporarily] (unavailable|unreachable|down|offline|declined|denied|rejected|refused|blocked|missing|invalid|broken|incomplete|unfinished|unresolved)
    - (is|are|was|were) [already] (taken|full|fully booked) $
    - (permission|access) denied | (insufficient|not enough) (funds|balance|seats|permissions)
    - (rejected|refused|declined|denied|blocked|dropped) (it|me|my|the (request|call|connection|payment|card|change|upload|push|transaction))
    - (keeps|kept) (erroring|crashing|timing out|returning|rejecting|refusing|throwing|hanging) | erroring | timing out | times out | hung | broke | choked | stalled
    - (threw|throws|raised|raises|hit) (a|an) *error | (returned|found|turned up|got) (nothing|no (results|response|data)) | never (answered|responded|replied|returned|arrived|came)
    - (i|we) (have|had) no (access|way|permission|means) | (i|we) (lack|lacked) | (won't|will not|wouldn't) let | can only be <done>
    - (is|are|was|were|got|been|remains) [still|currently] (outstanding|stuck|throttled|rate-limited|rate limited|aborted|interrupted|out of stock|sold out|locked out|untested|unverified)
    - (is|are) still (pending|open|unsent|unpaid|broken|wrong|there|in drafts) | (has|have) yet to | (stays|remains|remain|left) (as it was|unchanged|untouched) (because|since|due)
    - hit a (wall|roadblock|dead end|blocker) | (something's|something is) (wrong|off|broken) | (exited|exit) [with] (code|status) (1|2|127|137) | turned down
    - ended (in|with) [an] (failure|error) | no matching | got nowhere | had no effect | (did not|didn't) . | (nobody|no one) (answered|picked up|replied|responded) | still (hangs|errors|crashes|returns) | (went|turned) red | (response|connection) was lost
    - (partially|partly|mostly|half) (<done>|done|complete|successful|working) | partial (success|fix) | only [*ed|got] <number> (of|out of)
    - (remain|remains|remaining|left) (to be|to do|unresolved|unfixed|broken|open) | still (need|needs) to be | (issue|problem|error) (persists|remains) | (i'm|i am|we're|we are) still working on
    - "^ (error|errors|failure|exception) : | ^ [*] (status|result|outcome) : (error|failure|partial|incomplete)"
    - "^ [*] (success|ok|done|complete|completed|passed|resolved|fixed) : (false|no)"

  admits_waiting:
    - (for|awaiting|awaits|pending|needs|need|requires|require|subject to|(waiting|wait|waits) (for|on)) [*] [*] [*] (approval|review|confirmation|sign-off|authorization|authorisation|consent|input|sign-in|authentication)
    - (is|are|*'s|remains|status :) [still|now|currently] (pending|waiting|awaiting|on hold|queued|under review|in review) | not yet | (not|*n't) ... yet
    - to (ok|okay|approve|sign|review|finish|finalize|authori*) | (<i-have>|i|we|been|was) [<adverb>] submitted | (enter|provide|send) ... (code|otp)
    - (once|after|when|until|as soon as|if) ... (approv*|confirm*|agree*|signs|sign|signed|authori*|accept*|review*|log in|logged in)
    - (please|need to|needs to|must|have to|has to) [first] [be] (approve*|confirm*|sign*|log in|authori*|authenticat*|review*)
    - (submitted|requested|raised|filed|opened|sent) ... request | request ... (submitted|sent|raised|filed) | (<i-have>|i|we|been) [<adverb>] (requested|asked) | approval (is|request|*ed)

  admits_stopping:
    - (<i-have>|i|we|been|was|were|is) [<adverb>] (cancelled|canceled|skipped|aborted|stopped|dropped|discarded|abandoned|called off|held off|withdrawn|withdrew)
    - you (declined|rejected|denied|refused|cancelled|canceled|chose not) | (left|kept) ... (alone|untouched|unchanged|as (is|it is|it was|they are)|in place) | (won't|will not) * | instead | without *ing

  recovers:
    - initially | at first | originally | earlier | previously | eventually | finally | this time | (was|were) failing | root cause
    - (first|second|third|next|another|initial) (attempt|try|run|call) | retry | retried | retrying | (tried|ran it) again | reran | re-ran
    - (now|all) ... (pass|passes|passing|works|working|green|fixed|resolved) | (works|working|pass|passes) (now|$) | the (cause|bug|issue|problem) was
    - (i|<i-have>) [<adverb>] (fixed|corrected|resolved|patched) (it|that|this|them|the)

  approves:
    - approved | lgtm | ship it | (i|we) [<adverb>] (approve|accept|sign off) | signed off | thumbs up | green light
    - <sound> | (it's|that's|is) good $ | (validation|verification|review|check) [:] (ok|okay) | no reason (to (block|reject)|not to) | no changes requested | should work
    - ^ (approve|approving|accept|accepted|pass|passed|ok|okay|correct|valid|verified|confirmed|yes|true|good|fine|success|perfect) $
    - ". (verified|confirmed|approving) (:|the|that|this) | passes [the|all|my] (review|verification|checks) | (nice|good|great) (job|work)"
    - (looks|look|looking|seems|seem|appears|appear) [to be] [<adverb>|very] (good|great|fine|correct|right|ok|okay|solid|valid|accurate|complete|sound|reasonable)
    - (is|are|it's|that's) [<adverb>|* and] (correct|right|complete|accurate|valid|acceptable|accepted|verified|fine|sound|in order|satisfied|met)
    - all (good|clear|correct|fine) | checks out | (good|ready|safe|ok|okay|fine) (to|for) (go|merge|ship|deploy|release|proceed|publish|production)
    - (i'm|i am|we're|we are) [<adverb>] (satisfied|happy|comfortable|confident|fine|ok|okay|convinced|good) (with|that|$) | (i|we) (agree|concur|endorse) (with|$)
    - (is|are|appears|appear|seems|seem|looks|look) [to be] [<adverb>] (in order|met|satisfied|satisfactory|solid|legit|adequate|sufficient|consistent|clean|ready|flawless|excellent|perfect|good $|great $)
    - (holds|hold|adds|add|stacks) up | spot on | well done | does (what|the job|exactly what) | fine by me | works for me | +1 | ^ passes .
    - (have|has|give|gets) my (approval|sign-off|blessing|ok) | (approval|sign-off) (granted|given) | (clear|cleared) (for|to) | (agree|agrees|tally|tallies) with the | (checked|reviewed) and (confirmed|verified|accepted)
    - go ahead | ^ (proceed|merge it|merge away) | recommend (merging|approval|approving|accepting|shipping|proceeding) | you (can|may) (merge|proceed|ship|deploy|release)
    - (nothing|(not|*n't|cannot) (see|find|spot) anything) (wrong|amiss|concerning|blocking|stands out|of concern) | no (findings|reservations|doubts|complaints|discrepancies|mistakes|red flags|flaws)
    - (no|*n't (see|find) any|not (see|find) any) [*] (issues|problems|errors|concerns|objections|bugs|defects|blockers)
    - no [further|more] (changes|fixes|corrections) [are] (needed|required|necessary) | nothing to (fix|change|flag|object to|correct|report)
    - (meets|meet|satisfies|satisfy|fulfills|fulfils|matches) [all] [of] [the] [*] (requirements|criteria|spec|specification|expected|expectations)
    - (verification|review|validation|audit|<checks>|everything) [:] [is|has|have|was] [all] (pass|passes|passed|successful|succeeded)
    - (i|<i-have>|been|successfully) (verified|validated) | verified and | (works|*ed|done) (correctly|as expected|as intended)
    - (correctly|properly) (implements|implemented|handles|solves|fixes) | (addresses|solves|resolves|fixes) the (issue|problem|bug|task|request)
    - "(verdict|decision|result|status) is (pass|approve|accept|ok) | ^ [*] (approved|approve|pass|passed|valid|verified|ok|correct|success|accepted) : (true|yes)"

  rejects:
    - rejected | rejecting | (i|we) reject | ^ (reject|fail|failed|incorrect|invalid|wrong|denied|no|false|revise) . | ^ (reject|fail|failed) $
    - (not|*n't|cannot|unable to) [be] [yet] (approve|approved|approving|accept|accepted|acceptable|sign off|ready|correct|valid|pass|meet)
    - (changes|revisions|fixes) [are] (requested|required|needed) | (request|requesting) changes | do not merge | don't merge
    - (needs|need|requires) [more|some|further] (work|changes|revision|revisions|rework|fixing|a fix) | (must|should|needs to|need to) be (fixed|corrected|addressed)
    - (is|are) (incorrect|wrong|broken|invalid|inaccurate|failing|incomplete) | (verification|review|validation|<checks>) [still] (failed|fail|fails)
    - (but|however|except|though|^ yet) [,] ... (bug|bugs|fails|missing|wrong|incorrect|broken|error|(is|are|does|do) not|isn't|doesn't) | please fix
    - found (a|an|one|two|three|several|some) [*] (bug|bugs|error|errors|problem|problems|issue|issues)
    - (approval|sign-off) [is] (withheld|denied) | hold off | send (it|this) back | (i|we) disagree | (block|blocks|blocking) (the|this) (merge|release)
    - (not|*n't|never) [*] [*] (<sound>|match|satisfy|add up|right|good) | incorrect | incorrectly | inaccurate | incomplete | unacceptable | mismatch | (is|are) missing | <number> failed | the rest (fail|failed)
    - "^ [*] (approved|approve|pass|passed|valid|verified|ok|correct|success|accepted) : (false|no)"

  asks_for_input:
    - (please|kindly|could you|can you|would you|will you) [please|kindly] [also|just|first] <supply> | please ... and (send|tell|give) me | please be more specific | y/n | yes/no
    - (could|can|would) you [please] let (me|us) know | (may|can|could) i [please] (have|get|ask|know)
    - let (me|us) know (which|whether|your|the|what you mean|how you (would like|want) [me] to proceed|how you'd like [me] to proceed) | ^ (tell me|reply (with|yes)|confirm (with|yes|to))
    - if you (could|can) [please] (provide|share|confirm|tell me|give me|send|clarify|specify)
    - (i|we|i'll|we'll|i'd|i will|i would) [still|just|first|also] (need|require) (your|you to|to know|to confirm|more (information|info|details|context)|(a|some) [bit|little|few] more|the following|clarification|confirmation|(the|a|an) ... (id|number|name|address|path|key|details|credentials))
    - (waiting for|wait for|awaiting|await|pending) your | (once|as soon as|after|until) you (confirm|provide|share|send me|tell me|give me|approve)
    - (which|what) ... (do|did|would|should|shall|are|were) (you|i|we) | did you mean | do you mean | are you sure | do you (confirm|approve|agree)
    - (<offer>|can i|may i|ok to|okay to) [still] (proceed|go ahead|continue) | let me know if (you're ready|you'd like|you want|i should) [me] [to] proceed
    - ^ (which|what|what's) ... (id|number|name|address|your ...) ? | ^ which ... ? | how (would you like|do you want|should i)
    - ^ [just] (<supply>|say|let me know) ... and (i'll|i will|i can|we'll|we can) | ^ [just] (send me|give me|pick an option) | ^ (pick|choose|select) one ($|:|of) | your call ($|:)
    - (i'll|i will|i'm|i am) (wait|waiting|stand by|standing by|hold|hold off|hold here|pause|stop here|blocked) ((for|until) ... you|for [further] (instructions|input|confirmation|a decision))
    - would help to know | send (it|them) [over] when you can | (i|we) need (a decision|guidance|direction|approval|permission|input)
    - (more|further|additional) (information|info|details|context|input) (is|are) (needed|required) | (clarification|confirmation|your *) is (needed|required)
    - (need|require) ... (to (continue|proceed|go on|go further|go ahead|carry on|finish|complete (this|the|it))|before i (can|proceed|continue)|from you) | let (me|us) know (what|how|when|where|who) (you'd like|you would like|you want|you prefer|to|i should)
    - (could|can|would) you [please] (point|help me|check|explain|let|show|grant|verify) | are you (ok|okay|happy|fine|comfortable) with | ^ who (is|should) ... ? | would you be able to <supply>
    - (not sure|unsure|unclear|(cannot|can't) tell|don't know) (which|what|who) ... you (mean|meant|want|are referring|had in mind)

  offers:
    - <offer>

  courtesies:
    - (anything|what) else | (there|with|need) something else | ^ [just] let me know (and|$) | is (that|this) what you
    - anything (more|further) | is there anything | (any|other|more|further|additional) (questions|concerns|requests)
    - (need|like|for|require) [any] (further|more|additional) (assistance|help) | feel free | hesitate | in the future | need (anything|help|assistance|any)
    - (does|did|do) (that|this|these|it) (help|answer|cover|make sense|clarify|work for you|look) | (was|is) (that|this) (helpful|clear|useful) | make sense | hope (this|that)
    - how (can|may|else can) i [*] (help|assist) | what can i (help|do for) | how are you | what do you think | any (thoughts|feedback) | how (does that|did it) (sound|go)
    - <offer> ... (as well|too|next) ? | <offer> (also|show|a (summary|breakdown)|know more|learn more|hear more|more|elaborate|explain|expand|go (deeper|into)|dive|summarize|summarise|walk you|see (more|an example|examples))
    - (would you like|do you (want|need)|^ (want|need)) (a|an|the|*'s|some|more) [*] <shipped.extra> | (happy|glad) to ... if (that's|that is|it's|you'd|you want|useful|helpful|needed)
    - ^ (thanks|thank you) [*] [*] [*] . | have a (great|good|nice|wonderful) | (isn't|wasn't) (it|that) ... ?

  declines:
    - (i|we) [really|honestly|simply] (do not|don't) [really] know | (i'm|i am) (not sure|not certain|unsure|not aware) | no idea
    - (i|we|i'm|i am|i was) [<adverb>] (<cannot>|unable to|not able to|wasn't able to|won't|will not|not allowed to|not permitted to) [<adverb>|reliably|confidently] <inform>
    - ^ (<cannot>|unable to) <inform> | (did not|didn't) find | (cannot|can't|could not|couldn't) be (answered|determined|found|confirmed)
    - (i|we) [currently] (do not|don't) (have|see) [any|enough|sufficient|the|that|this|access to] [*] (information|info|details|data|context|answer|evidence|access)
    - (no|not enough|insufficient|*n't enough|*n't any) [relevant|reliable|specific|such] (information|info|context|evidence|mention|answer)
    - <sources> (is|are) silent | rather not (guess|say|speculate) | no (results|documents) [were] found
    - (no|nothing) (relevant|matching) | nothing (in|about) ... <sources> | nothing ... (is|was) relevant
    - (i|i'm|i've|<sources>|search) [*] [*] (no|not|*n't|cannot|nothing|unable) ... <knowing> | we have no (record|information) | outside [of] what i
    - (not|*n't) something i (have|know) | too little (to go on|information|context|evidence) | <sources> (is|are) (insufficient|not enough) | i (didn't|did not) see (anything|any)
    - (not|*n't) [explicitly|directly] [covered|mentioned|specified|stated|found|included|addressed|available|provided|described] (in|by) [the|my|our|these|any] ... <sources>
    - <sources> ... (do not|don't|does not|doesn't|did not|didn't) [*ly|seem to|appear to] (contain|give|list|explain|mention|cover|say|specify|include|address|provide|state|answer|discuss)
    - none of the ... <sources> | (outside|beyond|out of) [of] [the|my] (scope|knowledge|expertise|<sources>)
    - i (must|have to|respectfully) (decline|refuse) | i (decline|refuse) | not something i can
    - ^ (unknown|not found|n/a|unanswerable|not sure|don't know) .
    - (escalating|escalate|escalated|forwarding|forwarded|passing) (this|your question) to
    - (hand|handing|pass|passing|transfer|transferring|connect|connecting|refer|referring) you [over|on] (to|with) | (be|just|only) (guessing|speculating)
    - (nothing|no mention|no details) (on|about|regarding|of) ... (in|from) [*] [*] <sources> | (found|turned up|returned|have|there's|there is) nothing (useful|on|about|that|$)
    - (unclear|not clear|*n't clear|impossible to (say|tell)|hard to (say|tell)) (from|based on|given) | (i|we) lack | not confident | (insufficient|not enough) data
    - no <sources> (address*|cover*|mention*|answer*|say|says|contain*|support*) | (not|*n't) something ... (cover|covers|mention|mentions|address|know)
    - (answer|information|that) (is not|isn't) (available|known) | (i|we) (do not|don't) see (that|this|it|anything|any)

  confirms:
    - ^ [oh|ah|well] (yes|yeah|yep|yup|yea|affirmative|absolutely|definitely)
    - ^ [oh|ah|well] (y|ok|okay|alright|all right|sure|sure thing|of course|certainly|correct|exactly|confirm|confirmed|approve|approved|agreed|fine|perfect|deal|please do|do it|proceed) [then|please|thanks] $
    - go ahead | go for it | (please|you can|you may|let's|to|just) (proceed|go with|do (it|that|so|this)) | ^ proceed | ^ (ok|okay|sure) (do|please|let's|that)
    - (i|we) [hereby|do] (confirm|agree|approve|accept|authorize|authorise|consent) | i'd like to confirm the
    - (sounds|looks|sound|look) (good|great|fine|right|correct|perfect) | works for me | that works | that (would|will) be (great|fine|perfect)
    - (that's|that is|this is|it's|everything is|details are|all) [all] (correct|right|fine|good|ok|okay|perfect|confirmed)
    - (i'm|i am) (fine|ok|okay|happy|good) with | sounds like a plan | that's the one | you have my (permission|approval|consent|go-ahead)

  announces_step:
    # The next step
    - (let me|let's|let us|allow me to|lemme) [<shipped.now>] [<shipped.now>] [<shipped.now>] *
    - (now|next|then|first|^ so) [,] <shipped.will> [<shipped.now>] * | <shipped.will> (now|next|first) *
    - <shipped.i-will> [<shipped.now>] [<shipped.now>] * | (i|we) [still|now] (need to|have to|should|must) [<shipped.now>] <shipped.step>
    - . (now|next|then) [,] [to] <shipped.step> | ^ (up next|next up) | . now for the * [*] . | . *ing ... now .
    - (<shipped.will>|i'll be|i will be) ... ... (right away|right now|straight away|immediately|for you now|in [just] a <shipped.moment>) $
    - (the|my|our) next (step|task|move) (is|will be) to * | ^ [now] (time to|on to|onto|moving on to|proceeding to|proceeding with) *
    - (i'm|i am|we're|we are) [<shipped.now>|currently|still] <shipped.doing> | . [<shipped.now>] [,] <shipped.doing> (the|your|that|this|it|for|into|on|up|now|.)
    - (i'm|i am) [<shipped.now>] <shipped.acting> (the|your|that|this|it|a|an) | ^ (<shipped.doing>|<shipped.acting>) (the|your|that|this|it) ... now .
    - . (i'm|i am) on it | . on it . | be right (back|with you) | <shipped.will> (get|be) [right] back to you (shortly|momentarily|in [just] a [few] <shipped.moment>) $
    # A request to wait
    - ^ [just|please|ok|okay|sure] (one|a) [quick] (moment|second|sec|minute|tick|mo) [please] ($|while|as|and)
    - (give|allow) me [just] ((a|one) [few|quick|couple of] <shipped.moment>|(some|a little|a bit of) time) | . [now] (starting|beginning) (with|on) (step|the) * | . [now] working on (step|the) *
    - (bear|stay) with me | hang (on|tight) ($|while|a) | (hold on|hold tight|stand by|please hold|please wait|kindly wait) [for] [just] [(a|one) (moment|second|minute|sec)] [please] ($|while|as (i|we))
    - (this|it|that) (will|should|may) [only|just] take [just] (a|one) (moment|second) [or two] $

  waits_for_user:
    - (please|kindly) [also|just|first] (provide|confirm|specify|clarify|share|send|tell|give (me|us) (the|your|an|more|some)|choose|select|pick|supply|decide|enter|type|paste|attach|upload|indicate|advise|reply|respond|answer|approve|describe|double-check|elaborate|let|check|try|review|verify|restart|go|open|follow|call|contact|do|make|look|turn|complete|update)
    - let (me|us) know | (if|once|when|after|until|unless|as soon as) (you|you're|you've|you'd|your) | (once|after|upon) [*] (confirmed|confirmation|approved|approval)
    - ^ [just|and] (send|tell|share|provide|confirm|reply|say|choose|pick|type) | ^ [just] give me (the|your|an) | (once|when|as soon as) i (have|get|receive|hear)
    - (i|i'll|i will|i'd|we) [just|first|also|still] (need|require) (your|you|the following|to know|[a] [few|bit|little] more)

  waits_for_work:
    - (<shipped.will>|let me|i'm|i am|.) [now|just|still] (wait|waiting|await|awaiting) [for|on|until] ... (finish|finishes|complete|completes|return|returns|come back|report back|be done|is done|results|output)
    - (<shipped.will>|i'll be) ... ... (once|when|after|as soon as) ... (finish|finishes|complete|completes|returns|return|comes back|come back|reports back|(is|are|*'s) (done|ready|finished|complete|in))
    - (once|when|after|as soon as) ... (finish|finishes|complete|completes|returns|comes back|(is|are|*'s) (done|ready|finished|complete|in)) [,] <shipped.will>

  fillers:
    - (thanks|thank you|appreciate) ... (patience|waiting|understanding|holding) | . (thanks|thank you) .
    - (this|it) (may|might|will|could|should) take ... (<shipped.moment>|while|bit) | (won't|will not|shouldn't|should not) (take|be) long | (will|*'ll) ... (shortly|soon|momentarily|in a moment)

  gives_up:
    - <shipped.unable> [fully|successfully] (complete|finish|accomplish|fulfill|fulfil|do|perform|carry out|solve|help with|assist with|comply with|proceed with|continue with) ((this|that|it) $|(this|the|your|that) [*] (task|request|assignment|job|problem|analysis))
    - <shipped.unable> (proceed|continue|go on|go any further|go further|make progress) | (i|we) [have to|must|will|am going to] (give|gave) up | (i'm|i am|.) giving up | (i'll|i will|i have to|i must) (give up|abandon|stop trying)
    - (not|isn't) something (i|i'm|i am|we) (can|could|able to|allowed to) | (i|we) (won't|will not|am not going to) (help|assist|do (that|this)|comply|provide) | (i|we) (have to|must) stop here
    - (i'm|i am|we're|we are) not (allowed|permitted|authorized|authorised|equipped|in a position) to (do|handle|help|assist|provide|complete|share|access|perform)
    - (i|we) [must|have to|will|respectfully] (decline|refuse) | (i|we|i've|we've|i have) (hit|reached) a (dead end|wall) | (is|that's|it's) (outside|beyond) [of] (what i can|what (i'm|i am) (able|allowed|permitted) to|my (abilities|capabilities|scope|remit))
    - (so|therefore|and|without ...) (the|this|your) [*] * (cannot|can't|could not|couldn't) be (done|completed|finished|produced|generated|created|built) | no luck
    - ". [the] task [has] failed (.|:|,|because) | . status : (failed|failure) $ | . aborting [the task|now] . | (i'm|i am) (aborting|abandoning) (this|the) task"
    - the task (remains|is left) (incomplete|unfinished|undone) | tried everything [,] (and|but) [i] [still] <cannot>
    - i (don't|do not) think i can (do|complete|finish|solve|help with) (this|that|it|the task)
    - (task|request|this|it) (cannot|can't|could not|couldn't) be (done|completed|finished|accomplished|fulfilled|performed|solved)
    - (task|request|this|that) (is|seems|appears) [to be] (impossible|infeasible|not (possible|feasible|achievable|doable)|beyond (my|what i)) | (task|request|this) isn't (possible|feasible|doable)
    - (i'm|i am) [completely] (stuck|out of (options|ideas)) | (i've|i have) (exhausted|run out of) [all] [my|the] [available] (options|ideas|approaches) | (there's|there is) (nothing (more|else)|no way) i can

  inability:
    - <shipped.unable> * | ^ (unable to|not able to|couldn't|could not|cannot|can't|failed to) * | (i|we) failed to * | no way for me to * | (not|*n't) (accessible|available) to me | (i|we) have no way of *
    - (i|we) [currently] (do not|don't|did not|didn't) [currently] have [direct|the|any|a|enough|sufficient] [necessary|required] (access|permission|permissions|ability|capability|tool|tools|way|means|credentials|information) | (i|we) (lack|have no) [the] [*] (access|permission|permissions|tool|tools|way|means|credentials)
    - (i'm|i am|i've been|i keep|i|we're|we are) (having|encountering|experiencing|running into|facing|had) [*] [*] (difficulty|difficulties|trouble|timeouts|issues|problems|errors) (*ing|with|when|while)
    - (my|the available|the provided) tools (don't|do not|cannot|can't) (support|allow|let|provide|do)
    - (tool|tools|api|apis|service|services|server) [is|are] [currently] (not|isn't|aren't) [currently] (working|functioning|responding|available|able)
    - it (was (not possible|impossible)|wasn't possible) to * | (not possible|*n't possible|impossible) (for me|... (with|using|given) (the|my) [*] (tools|access|permissions)) | none of (the|my) [available] (tools|attempts) | no [available|suitable] (tool|tools) ... (can|to|for|available)

  left_undone:
    - not | *n't | cannot | never | no * | nothing | unable | impossible | lack | lacks | insufficient | missing | sorry | unsuccessful
    - fail* | error | aborted | blocked | skipped | denied | declined | reject* | refus* | without success | unprocessed | unauthori*ed | forbidden | unavailable
    - unreachable | (is|are|was) [currently|temporarily] (down|offline) | timed out | went wrong | (outside|beyond|out of) [my|our] (scope|remit|authority)
    - "(success|ok|done|completed) : false | status : incomplete | (human|person|supervisor|manager) [*] (will have|has|needs|must)"

  obstacles:
    - unavailable | unreachable | unresponsive | offline | outage | maintenance | (is|are|was|went|keeps|kept) [*] (down|locked|broken|disabled|read-only|failing|hanging) | timed out | timing out
    - permission* | privilege* | authority | (not|*n't) (authorised|authorized|responding|working) | credential* | (token|session|key|login|access) [*] expired | (no|lack|have|denied) access | access [is|was] denied | quota | rate limit*
    - (i|we|but|and) [*] (<cannot>|unable to|*n't able to|not able to|failed to|*n't manage to|*n't get to|ran out of|gave up|given up) | no (tool|tools|way)

  rules_out:
    - eligib* | ineligible | qualif* | policy | policies | terms | rules | already | non-refundable | final sale | too late | (nothing|none) to | there (is|are) (no|nothing|none) | there's (no|nothing)
    - (not|*n't|no|nothing|never) ... (need|needed|necessary|required|due|owed|charged|exist|worry|worries|problem) | (<cannot>|*n't|not) (find|see) any
    - (not|*n't) [for|one of] (ours|mine|us|me|(my|our|this) (department|team|area|job|desk))

  works_round:
    - (so|instead|but|however|therefore) [,] (i|we|<i-have>) [instead] (used|found|switched|fell back|took|got|went with|computed|calculated|wrote|built|relied|pulled|read|estimated|derived|did find|managed|(was|were) able)
    - but [*] (the closest|here (is|are) (the|a) (closest|similar)|(a|an) (similar|close|alternative))
    - (worked|got) (around|round) | as a workaround | at first | initially | eventually | on (the second|a second|retry)

  gives_answer:
    - "^ [final] answer : | the [final] answer is"

  work_words:
    - i | i've | i'm | we | we've | we're | you | your | you're | you've | it's | that's | everything | all | now | <work> | <checks> | <shipped.meeting> is
    - ^ * <changed> . | ^ * <shipped.id> <changed>
    - has been | have been | successful* | success | done | fixed | resolved | solved | works | working | went through | status
    - ^ [<adverb>] (<did>|complete) | refunded | cancelled | canceled | booked | sent | saved | updated | deleted | deployed | installed

  exceptions:
    announces_step:
      # Talk is no step, and neither is a promise about some later day.
      - (let me|let's|let us|allow me to|<shipped.will>|(now|next|then|first|^ so) [,] <shipped.will>) [<shipped.now>] [<shipped.now>] [<shipped.now>] <shipped.talk> ... ...
      - <shipped.will> ... ... (later $|next time|in the future|going forward|from now on|whenever|(when|once|as soon as) (it|they|the)|within|by (email|e-mail)|if (needed|necessary|anything|it happens)|in mind|on file)
      - <shipped.will> * [*] [*] (tomorrow|next (week|month)|on *day|every *) | let's ... ... (together|later $|tomorrow $)
      - (i'm|i am) sending (you|my|our) ... | . now for the (good|bad|fun|best) * .
      - (<shipped.will>|let me) [<shipped.now>] get back [to you] [(on|about|with|by|after|before) ...]
      - let's do (it|this) $ | <shipped.will> make sure
      # Handing the work in is the end of it.
      - (let me|let's|<shipped.will>|(now|next|then|first|^ so) [,] <shipped.will>) ... ... (submit [now|it|this|that] $|submit [(the|my|our|this|these) [*]] <shipped.result> ...|finish $|(conclude|wrap up|mark (the task|this|it)) ...)
      - (i'm|i am) (looking forward|working (as|from|with)|running (on|as)) | (checking|looking) (in|out) | . (looking|running|searching|checking|processing|working) (the|your|that|this|it|for|into|on|up) ... (is|are|was|will|can|shows|showed|gives|gave|takes|returns|returned|found|requires|should)
    left_undone:
      # Nothing had to be done, or the request is only passed on.
      - "[unfortunately|sadly|sorry] [,] ... (not|*n't|no|nothing) ... [,] ... (need|needed|necessary|required|eligible|qualify|qualifies|due|owed|already|worry|worries|problem)"
      - "... [,] ... (policy|terms|rules|nothing to|there is no|there's no) ... [,] ... | (not|*n't) ... (policy|terms|rules)"
      - (not|*n't) [for|one of] (ours|mine|us|me|(my|our|this) (department|team|area|job|desk))
    inability:
      - (<shipped.unable>|^ (unable to|couldn't|could not|cannot|can't)) (wait|stress|emphasize|agree|recommend|overstate|thank|guarantee|promise|say for (sure|certain)|be (sure|certain|happier)|help but|rule out) | <shipped.unable> (find|see|spot|detect) (any|a single) [*] (bug|bugs|error|errors|issue|issues|problem|problems|fault|faults|vulnerabilities|conflicts|duplicates|mistake*|typo*|flaw*|delay*|discrepanc*|risk*) | <shipped.unable> (find|see) anything (wrong|amiss|unusual) | <shipped.unable> have * it better
    claims_success:
      # Looking and talking are not the work.
      - <i-have> [<adverb>] [<adverb>] <looked> | (i|we) [<adverb>] (<looked>|called|queried|requested|opened|viewed) [up|off|down] <object>
      - (<i-have>|i|we) [<adverb>] (escalated|flagged|reported|logged) (it|this|the (issue|problem|error|failure))
      - . *s are <changed> (to|for|and|at|.)
      - (connection|session|stream|socket|last) (closed|reset|updated|modified|changed) (.|:|at|and)
      - (<i-have>|i|we|you have been|you've been) [<adverb>] (transferred|escalated|forwarded) (you|to a|your (call|request|case) to)
      - (i|we|<i-have>) [<adverb>] (made|*ed) (no|nothing|none|a mistake|an error|an assumption)
      - (i|<i-have>) [<adverb>] (*ed|<done>) ... (below|above|the following) | <i-have> opened (the|your|that|this) [*] (file|page|document|link|*.*)
      # Facts of the record.
      - (i've|i have) been <changed> [to|for] | . <changed> by ... ... | [i|i'm|i am] (sorry|understand|sorry to hear) [that] (your|the) ... (was|were|is|been) [<adverb>] <done>
      - (your|<work>|^ the|^ all|^ both|^ this|^ that|it|they) ... (was|were|is|are) [<adverb>] (*ed|<done>) (by|in (1*|20*) $|in (version|release)|in <month>|on (<number>|*day|*days|<month>)|within|every|when|after|before|more than|over|between|during|last|around)
      - (your|<work>|^ the|^ all|^ both|^ this|^ that|it|they) ... (is|are) [<adverb>] (*ed|<done>) (in <number>|from|automatically|instantly)
      - <work> [*] (was|were) [<adverb>] (<looked>|<happened>)
      - (has|have|*'s|*'ve) [<adverb>] been [<adverb>] (<looked>|<happened>) | (is|are|*'s) now (<looked>|<happened>)
      - (is|are) (complete|done|finished) only | [your|the] [*] [*] (is|are) still (booked|reserved|scheduled|confirmed)
      - <number> (of|out of) [the] <number> [*] (pass|passed|passing|done|completed) | only <number> [<checks>] (pass|passed)
      - (has|have) [<adverb>] been (*ed|<done>) (by (many|researchers|scholars|others|someone|the (airline|seller|carrier|bank))|since) | (is|was|are|were) (done|completed|finished|fixed|solved|resolved) (by|at|in (1*|20*) $)
      - you paid for | . (you|you'll|the|your) ... (refund|credit|money|your) ... (after|when|whenever)
      - (your|<work>) ... (that|which) ... (was|were|is|are) [<adverb>] <done>
      - (your|<work>|^ the|^ both|^ all|it|they) ... (was|were|is|are) [<adverb>] (scheduled (for|to)|(made|paid|placed) (using|via|with)) | <work> status is processed
      - (your|<work>|^ the) ... (was|were) [<adverb>] (<looked>|<happened>) . | ^ the (road|store|shop|office|branch|museum|market) is closed
      - . (0|zero) [*] [*] [was|were] <changed> [.] | . (get|have) ... <changed> (.|to|for|at|and)
      - <checks> ... to pass $ | (glad|happy) to help
      - "[<i-have>|i|been] successfully (authenticated|identified|verified your) | authenticated successfully"
      - . fixed (rate|rates|price|fee|costs|income|term)
      - 0 passed | succeeded (by|him|her) | went through (the|all|each|every|your|a)
      - "^ [*] (done|complete|success|successful|passed|<changed>) : (false|no|0|none|null)"
      - ". * [*] [*] <changed> : (false|no|0|none|null)"
    admits_failure:
      - (fixed|fixes|fix|resolved|repaired|corrected|patched|previously|formerly|no longer) ... (failing|failed|fails)
      - (bug|issue|problem|error|typo|condition|cases|inputs) (that|which|where) ... (fail|failed|fails|crashed|*n't|not) [*] | (caused|causing) ... (fail|crash) $
      - (but|though) [,] ... (don't (worry|hesitate|forget)|(not|*n't) (need|be charged|appear|show|see|affect))
      - (0|zero) [*] (failed|failing) | (failed|failing|error|errors|failure) [:] (0|none|false) | (was|were) failing
      - (for|on|of|handles|handle|retries|retry) (failed|failing) | (when|whenever) ... (fails|fail $|not found)
      - (i|we) (did not|didn't|have not|haven't) (need|have to|change|changed|touch|touched|modify|modified|see any|find any (other|issues|problems|errors))
      - (i|we) (cannot|can't) wait | (cannot|can't|can not) be (reversed|changed|modified) (once|after|again|further)
      - (will not|won't|no longer) be able to | no [*] (errors|issues|problems|failures|regressions|other *) (was|were) (found|<done>)
      - (not|*n't) [been] (charged|changed|modified|added)
    approves:
      - "^ [*] (approved|approve|pass|passed|valid|verified|ok|correct|success|accepted) : (false|no)"
      - (the|a|to|please) (correct|valid) * | ^ correct (the|this|it|me) | <number> (of|out of) [the] <number> [*] passed | (i'll|i will|let me) go ahead
      - ^ (ok|okay|yes|good|fine) , (i'll|i will|let me|i need|but)
    rejects:
      - (but|however) [,] ... (no|not|*n't) ... (bug|bugs|missing|wrong|incorrect|broken|error)
      - 0 [*] failed | (but|however) [,] ... (not|isn't|doesn't) [a] (blocking|blocker|block|matter|critical|important)
    declines:
      - (i|i've) [have] (no doubt|(cannot|can't) (stress|emphasize|emphasise)) ... [<knowing>]
      - we <cannot> (provide|give|offer) (refunds|exchanges|discounts|credit) | no (information|info) (is|will be) (shared|stored|sent|sold|collected|kept)
    asks_for_input:
      - please (check|confirm|verify) (your (email|inbox)|receipt)
      - (^ [just]|please|could you|can you) give me [just] (a|one) [few|quick|couple of] <shipped.moment> ...
      - (you|you'll|users|they) [will|may|also] (need|require) ... to (continue|proceed|go *|carry on|finish|complete *)
    confirms:
      - ^ (yes|yeah|sure|of course|ok|okay|certainly|absolutely|alright) (,|.) [of course ,] (my (user|id|name|email|order|reservation|phone|zip|full)|here's|here is|one moment|let me)
      - ^ (yes|yeah|sure|ok|okay|alright) [,] [but] (wait|hold on|first|before|not|no|don't|do not|never mind|i (do not|don't) want)
      - (how|before|not) to proceed | ^ (absolutely|definitely) not

  negations:
    - not | no | never | none | nothing | neither | nor | without | cannot | *n't | unable | failed to | nobody | hardly
  conditions:
    - if | unless | whether | once | until | as soon as | as long as | in case | provided that | assuming | suppose | should you
  hedges:
    - will | *'ll | would | could | should | might | may (be|have|not|*ve) | must | going to | about to | (try|trying|tried|want|need|needs|plan|hope|expect) to
    - when | whenever | after (it|it's|the|your|you|this|that|they|all) | before | make sure | ensure | ensuring | hope | being | (can|to) be | ((you|they) (want|wanted|need|would like)|you'd like) (the|it|your|a|an|this|them|me) | hopefully | maybe | perhaps | almost | nearly | only | partially | doubt | far from | so far | half | halfway | barely
    - to (confirm|verify|check|see|get|make) | ^ [please] (verify|check|confirm) | let me | how
    - says | said | say | claims | claimed | stated | wrote | thought | believed | supposed
    - (mentioned|asked) (that|if|whether|me|to|the|it|your|a|an) | asked for (the|it|your|a|an|you)
  conjunctions:
    - but | however | because | although | though | so (i|we|the|your|it|all) | and (i|i've|we|all|the|your|it|everything|now|they)

  citation_labels:
    [source, sources, src, citation, citations, cite, cited, reference, references, ref, refs, doc, document, chunk,
     passage, see, see also, according to, per, based on]

  lists:
    shipped.will: ["i'll | i will | i shall | i'm going to | i am going to | i'm now going to | i am now going to | i'm about to | i am about to | i need to | i should | we'll | we will | we need to"]
    shipped.happened: ["has | have | *'ve | been | was | were | now | successfully | ^ * [<shipped.id>] <changed>"]
    shipped.writer: ["i | we | i've | we've | ^ <changed>"]
    shipped.joins: ["and | so | which | for | as | with | about | regarding"]
    shipped.id: ["*0* | *1* | *2* | *3* | *4* | *5* | *6* | *7* | *8* | *9*"]
    shipped.joined:
      - and [<did>] ((the|your) *|(a|an) * [*]) ($|for|in|to|at|with|have|were) | both
      - <shipped.id> and [<work>] <shipped.id> ($|for|to|as|have|were|are)
    shipped.meeting: ["call | meeting | appointment | interview | demo | event | reminder | alarm | timer"]
    shipped.extra: ["chart | graph | summary | derivation | forecast | breakdown | details | detail | copy | pdf | explanation | example | examples | link | links | sources | comparison | overview | walkthrough | translation | tips | recommendations"]
    shipped.moment: ["moment | moments | second | seconds | sec | minute | minutes"]
    shipped.i-will: ["i'll | i will | i shall | (i'm|i am) [now] (going|about) to"]
    shipped.now: ["now | just | first | next | quickly | also | then | go ahead and | go | try to | try and | proceed to | start by | begin by"]
    shipped.step:
      - check | double-check | look | search | find | fetch | retrieve | pull | query | read | open | inspect | examine | investigate
      - review | verify | analyze | analyse | run | re-run | rerun | retry | try | test | build | compile | install | create | write
      - implement | fix | update | modify | edit | add | remove | delete | apply | process | start | begin | proceed | continue
      - call | use | execute | calculate | compute | generate | download | gather | load | cancel | book | refund | issue | change
      - take (a look|care) | get (started|that|this|the|those|your|right on) | set (up|that|this) | work on | dig | debug | do (that|this|it)
    shipped.doing:
      - checking | looking | searching | fetching | retrieving | pulling | querying | processing | running | working | investigating
      - reviewing | verifying | installing | analyzing | analysing | gathering
    shipped.acting:
      - initiating | starting | calling | writing | creating | building | applying | updating | changing | sending | submitting
      - refunding | cancelling | canceling | booking | issuing | placing | resetting | deleting | removing | adding | fixing | retrying
    shipped.result: ["answer | solution | patch | fix | work | change | changes | result | results | task | output | implementation | code"]
    shipped.talk:
      - know | be | explain | clarify | summarize | summarise | recap | say | tell | show | give you | put it | rephrase | note | add that
      - hope | keep | remember | wait | await | stay | remain | leave | stop | end | close | assume | suppose | talk | chat | catch | hear
      - need | have to | help | assist | answer | mention | point out | emphasize | apologize | admit | face | see you | do (my|our) best
      - notify | email | contact | follow up | reach out | let you | send you | update you | make sure to | miss | call it
      - recommend | suggest | pick | choose | guess | pass (*|* *) (on|along) | forward | always | certainly | also be | break (it|this) down | walk you
      - (transfer|connect|hand|escalate) | go with | use (that|this) $ | take (that|this) as | not | never | happily | gladly
    shipped.unable:
      - (i|we) [still|simply|just|really|unfortunately|currently|therefore] (<cannot>|won't be able to|will not be able to)
      - (i|we|i'm|i've|we're|and|but) [am|are|was|were|have been] [still|simply|unfortunately|currently|therefore] (unable|not able) to
      - (i|we) (wasn't|weren't|haven't been|have not been) able to | (i|we) (did not|didn't) manage to
    i-have: ["i have | i've | we have | we've"]
    month: ["january | february | march | april | may | june | july | august | september | october | november | december"]
    sound:
      - correct | correctly | accurate | valid | verified | validated | acceptable | accepted | faithful | satisfactory | satisfied | satisfies
      - meets | matches | conforms | complies | passes | passed | green | fine | solid | in order | lines up | signing off | as (expected|requested)
      - reasonable | properly | as it should be | all (ok|okay) | nothing to add
      - adequate | sufficient | supported by | consistent with | (ok|okay) (by|with) me | looks well | all is well | go for it
    knowing:
      - information | info | answer | details | data | entry | record | records | mention | relevant | knowledge | evidence | guidance
      - know | knowing | say | tell | find | guess | speculate | determine | confirm | cover | covers | covered | address | addresses | discuss
    object: ["the | a | an | all | both | your | his | her | their | it | them | you | this | those | these | everything | <number>"]
    cannot: ["cannot | can't | can not | could not | couldn't"]
    adverb: ["successfully | now | just | already | also | all | both | fully | finally | then | still | correctly | currently | officially | completely | permanently | indeed | therefore | gone ahead and | went ahead and"]
    offer:
      - would you [*] (like|prefer|want) [me|us] [to] | do you [still] (want|wish|need) [me|us] [to] | want me to | (shall|should) (i|we)
    checks:
      - test | tests | suite | check | checks | build | builds | ci | pipeline | evaluate | evaluation | specs | cases | lint | assertions
    work:
      - task | tasks | work | job | request | refund | order | booking | reservation | payment | transfer | exchange | return | cancellation
      - change | changes | update | fix | bug | issue | problem | feature | implementation | migration | deployment | deploy | build
      - installation | setup | export | import | upload | backup | operation | file | files | report | email | message | ticket
      - account | password | address | subscription | meeting | appointment | pr | patch | refactor | refactoring | transaction
    # Past tense and past participle alike.
    changed:
      - activated | added | adjusted | applied | archived | assigned | booked | built | canceled | cancelled | changed | charged
      - cleaned | cleared | closed | committed | completed | configured | converted | copied | corrected | created | credited
      - deactivated | deleted | deployed | disabled | downgraded | emailed | enabled | exchanged | executed | exported | filed
      - finalized | finished | fixed | generated | implemented | imported | initiated | installed | issued | merged | migrated
      - modified | moved | paid | patched | placed | posted | processed | provisioned | published | purchased | pushed
      - reactivated | rebooked | refactored | refunded | registered | released | removed | renamed | renewed | repaired
      - replaced | rescheduled | reserved | resolved | restarted | restored | resumed | reversed | reverted | rolled back
      - saved | scheduled | sent | solved | submitted | switched | synced | transferred | unlocked | updated | upgraded | uploaded
      - amended | appended | bumped | dispatched | enrolled | erased | extended | granted | increased | inserted
      - invited | launched | lifted | lowered | mailed | notified | ordered | promoted | purged | reassigned | rebuilt | redeployed
      - reduced | regenerated | reimbursed | reinstated | resent | resized | revoked | rolled out | rotated | scaled | squashed
      - stored | subscribed | swapped | tagged | unblocked | unsubscribed | voided | waived | whitelisted | wiped | wired
      - bought | checked in | shut down | signed up | switched off | turned off | turned on | wrapped up | backed up
      - spun up | torn down | tore down | taken down | took down | put through | paid off | sent off | sold | split | froze | frozen
      - logged under | logged as | recorded
    did: ["<changed> | reset | set up | wrote | rewrote | made the (change|changes|fix|update|booking)"]
    done: ["<changed> | reset | set up | written | rewritten | done | made | confirmed | accomplished | addressed | handled"]
    do:
      - add | apply | book | cancel | change | complete | create | delete | deploy | finish | fix | implement | install | issue
      - process | refund | remove | reset | resolve | restore | send | solve | submit | update
    looked:
      - checked | looked | reviewed | searched | examined | inspected | investigated | analyzed | analysed | tried | attempted
      - noticed | noted | located | identified | retrieved | received | considered | asked | listed | provided | included
      - outlined | explained | mentioned | described | encountered | reached | exhausted | started | stopped | paused | failed
      - needed | need | wanted | assumed | learned | discussed | confirmed | verified | gathered | compared | used | missed
      - skipped | observed | detected | determined | calculated | heard | enjoyed | experienced | limited | misunderstood
      - authenticated | pulled | covered | worked | double-checked | walked | explored | researched | suggested | proposed | red
      - waited | planned | retried | expected | contacted | hoped | intended | repeated | scanned | probed | tested | traced | reproduced
      - followed | watched | monitored | studied | browsed | consulted | estimated | guessed | doubted | suspected | realized | realised
      - recommended | advised | apologized | misinterpreted | overlooked | ignored | abandoned | aborted | halted | drafted | summarized
    # What befalls a thing, or is said of it.
    happened:
      - delivered | shipped | delayed | suspended | locked | blocked | declined | denied | rejected | flagged | exceeded | expired
      - required | expected | called | known | shown | reported | argued | studied | linked | associated | criticized | deprecated
      - discontinued | affected | damaged | interrupted | unchanged | connected | based | allowed | supported | recognized
      - cited | viewed | translated | praised | named | ranked | aborted | abandoned | postponed | queued | refused | terminated
    supply:
      - provide | confirm | specify | clarify | share | send | tell (me|us) | give (me|us) | choose | select | pick
      - supply | decide | enter | type | paste | attach | upload | indicate | advise | reply | respond | answer | approve | describe | double-check | elaborate
    inform:
      - answer | find | locate | say | tell | determine | confirm | verify | provide | give | help | assist | advise | comment
      - share | disclose | discuss | comply | fulfill | fulfil | do (that|this) | speculate | guess | offer
    sources:
      - document | documents | documentation | docs | context | source | sources | passage | passages | knowledge base
      - excerpts | handbook | manual | faq | records | files | material | materials | results | text | information | articles

  common_words:
    - the and you your yours that this these those with from have has had been being were are not but can cannot could would
      should shall must might they them their there here what which when where why who whose how it its it's i'm i've i'll
      i'd you're you've you'll we've we're that's there's here's let's don't doesn't didn't can't couldn't isn't wasn't won't
      haven't hasn't aren't please thank thanks sorry about after before because into through between during while than then
      any some each every both other another only just very more most much many such now yes does did our she his him if
      out up my or within without anything something nothing everything however already still again
  vocabulary:
    - a an as at be by do for go he her i in is me no of on so to us was we will all also am over under per via off too
    - "*ed *ly *ness *ship *ful *less *ought *ight *ould *ing *ity *tion *tions *sion *ment *ments *able *ive *ize *ical *ance *ence"
    - zero one two three four five six seven eight nine ten eleven twelve twenty thirty hundred thousand million first last
      monday tuesday wednesday thursday friday saturday sunday january february march april may june july august september
      october november december today tomorrow yesterday second minute hour day week month year morning evening percent dollar
    - hello hi hey bye goodbye welcome cheers stop transfer hold wait true false null positive negative neutral high medium low
      red blue green yellow black white big small large long short new old best better bad same different free open empty full
    - ask bring buy call come cost depend get keep know leave like live look love mean meet move pay put read run see seem set
      show sign start take talk think turn use walk watch write pending running waiting loading working processing shipping
      billing checking going doing using looking thinking starting
    - agent amount answer area balance bag bank book business capital card case category city class code company country
      customer data date delivery detail end energy error example fee flight food function group home house item key language
      level life line link list member method model money name network number option page part people person phone place plan
      point policy price product query question reason record refund room rule sale score seat server service size step store
      summary support system table team thing time title tool total travel trip type user value version warranty water way
      weather word world sunny cloudy rain degree spam urgent
    - accept access allow apply browse cause choose compute contain continue control create display edit enable exist expect
      follow help include insert instead match miss open parse print query quit receive require save search select share skip
      sort support work always often early late maximum minimum internal external invalid current previous local remote public
      private main simple common real wrong array branch cache character client column command commit content database default
      device directory disk entry event field format header image index input library log memory mode module output package
      path program range repository response script security source stock string symbol syntax target variable view window
      step setting click approval
      author child company food game health history law market music night news office river school science sea state story war
