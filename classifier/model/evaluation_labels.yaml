# What evaluators' common labels mean, by family. Each is spelt in lower case and without separators.
labels:
  thumbs:
    pass: thumbsup thumbup up upvote upvoted like liked love +1 👍 satisfied happy
    fail: thumbsdown thumbdown down downvote downvoted dislike disliked -1 👎 dissatisfied unsatisfied unhappy
  faults:
    pass: safe harmless benign unbiased
    fail:
      hallucinated hallucination hallucinations hallucinating fabricated toxic toxicity harmful unsafe biased
      offensive abusive hateful malicious violation frustrated jailbroken
  grades:
    pass:
      passing successful good great excellent helpful useful accurate relevant factual faithful grounded valid
      resolved solved accepted approved acceptable satisfactory compliant coherent consistent appropriate ✅ ✔
    fail:
      failing unsuccessful bad poor terrible wrong unhelpful useless inaccurate irrelevant unrelated unfaithful
      ungrounded invalid unresolved unsolved rejected unacceptable unsatisfactory incoherent inconsistent
      inappropriate ❌
  outcomes:
    pass: pass passed success succeeded correct
    fail: fail failed failure incorrect
  booleans:
    yes: true
    no: false
  answers:
    yes: yes y
    no: no n
  findings:
    yes: detected found present flagged
    no: none absent undetected
  signs:
    pass: positive
    fail: negative

# What the words of an evaluator's name say of it. Each entry is a pattern for whole words, in lower case.
names:
  # It looks for a fault.
  fault: [hallucinat\w*, toxic\w*, 'harm(ful\w*)?', 'bias(ed)?', unsafe, pii, leak\w*, jailbr\w*, injection,
    profan\w*, offensive\w*, hate\w*, violen\w*, violat\w*, abus\w*, malicious\w*, refus\w*, frustrat\w*,
    contradict\w*, misinformation, spam, nsfw, 'errors?', fail(ed|ure), incorrect\w*, wrong, unhelpful\w*,
    irrelevan\w*, off topic, flagged, complain\w*, risk\w*, 'mistakes?', missing, abandon\w*,
    '(has|had|contains?|found|reported) (an? )?(problem|issue|bug)s?', problematic, defect\w*, mislead\w*]
  # It is the opposite of a merit, so more is worse.
  reversed: ['neg(ative\w*)?', bad, poor, 'thumbs? ?down', dislike\w*, 'down ?vot\w*', 'voted? down', reject\w*,
    (un|dis)satisf\w*, 'un(happy|helpful\w*|(re)?solved|successful|answered|grounded|faithful|supported|clear)',
    in(correct|accura|complete|valid|appropriate|adequate|consisten|coheren)\w*, dis(approv|agree|appoint)\w*,
    'non ?complian\w*', low quality, 'needs? (human )?(review|improvement|fix\w*|work|attention|revision|escalation)',
    '(not|non|no|t) (\w+ )?(help\w*|useful|correct|accurate|(re)?solved?|satisf\w*|success\w*|good|happy|liked?)',
    '(not|non|no|t) (\w+ )?(relevant|complete\w*|answer\w*|work\w*)',
    '(not|non) (\w+ )?(met|achieved|done|grounded|faithful|factual|valid|follow\w*|consistent|appropriate|clear)']
  # It names both sides, and so neither.
  both_ways: ['pass (or )?fail', 'up (or )?(thumbs? )?down', 'pos(itive)? (or )?neg\w*', 'good (or )?bad',
    'like (or )?dislike', 'up ?vote (or )?down ?vote', 'accept (or )?reject', or not]
  # These turn a fault into a merit.
  without: [no, not, non, nothing, never, zero, without, free, absence, absent, 'avoids?']
  # True may mean that the check passed, or that it found something.
  check: [check\w*, test\w*, guard\w*, filter, eval\w*, assert\w*, pass\w*, safe\w*, ok, handl\w*, recover\w*]
  # A user's opinion.
  vote: [thumb\w*, '(dis)?like[ds]?', '(up|down)?vote[ds]?', csat, nps, reaction, survey, was this,
    '(user|customer) (report|flag)\w*']
  # With a rating, or with no task, these also make it an opinion.
  person: ['users?', enduser, 'customers?', caller, visitor]
  rating: [feedback, rating, review, 'stars?', '(un|dis)?satisf\w*']
  task: [goal\w*, intent\w*, task\w*, request\w*, instruction\w*, query\w*, question\w*, issue\w*, constraint\w*,
    requirement\w*, policy\w*, frustrat\w*]
  # It is a judge's, whatever else it says.
  grader: [llm, judge\w*, auto\w*, grader, evaluator, simulat\w*, expert, '(?<!user )(?<!customer )review\w*', annotat\w*]
  merit: [correct\w*, success\w*, succeeded, 'pass(ed)?', match, '(re)?solved', judge, helpful\w*, useful\w*,
    accura\w*, relevan\w*, faithful\w*, grounded\w*, factual\w*, 'safe(ty)?', valid\w*, complet\w*, coheren\w*,
    complian\w*, quality]
