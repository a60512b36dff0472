# English phrases for what a user says. en.yaml explains the notation.
en:
  asks_for_person:
    - (speak|speaking|talk|talking|chat|chatting|deal) [directly] (to|with) <shipped.anyone> | (reach|reaching) <shipped.person> | (a word|in touch|on the phone|take (this|it) up) with <shipped.anyone>
    - (transfer|connect|put|pass|switch|hand|forward|route|patch|escalate|refer|direct) (me|us|this|it|(this|my|the) (chat|call|case|issue|request|ticket|conversation)) [through|over|on|back] (to|with) <shipped.anyone>
    - mind (transferring|connecting|putting|passing|handing|escalating) (me|us|this|it) [through|over|on] (to|with) <shipped.anyone>
    - (transferred|connected|put through|passed|escalated) (to|with) <shipped.anyone> | (transfer|connect|escalate) (to|with) <shipped.person>
    - (transfer me|put me through|be transferred) [please|now|then|anyway] ($|?) | (want|like|need|wish) to escalate $ | escalate (this|it|my (case|issue|complaint|request)|the (case|issue|matter)) | (this|it) [to be] escalated
    - (get|give|find|fetch|bring) (me|us) <shipped.person> ($|?|to|now|please|who|right|on|here|instead|and|or|asap|immediately|already|then) | (get|put|bring|loop) [in] <shipped.anyone> (on the (line|phone)|on $|on ?|in here|involved|to (help|call|look|handle|take))
    - . [just|please] get <shipped.person> [please|now] . | get me (someone|somebody) who (can|could) [actually|really] (help|fix|sort|do)
    - who else can (i|we) (speak|talk) (to|with) | (great|good|nice|helpful|appreciate it) if <shipped.person> (could|can|would) (help|look|take|review|handle|call)
    - (i|we|i'd|we'd|^) [just|really|still|would|do] (want|need|demand|like|prefer|require|request|wanna) [help from|to (see|reach|get)] <shipped.person> ($|?|to (help|talk|speak|call|look|handle|sort|fix|take|assist|review|deal)|now|please|who|right|on the|for (this|that|it)|not|here|instead|and|asap|immediately)
    - (can|could|may|can't|how (do|can)) (i|we) [just|please] (get|have|reach|contact|get (through to|hold of)) <shipped.person> ($|?|to|now|please|who|on|here|instead)
    - (can't|couldn't|why can't) (i|we) [just] (speak|talk) (to|with) <shipped.anyone>
    - (is there|are there) <shipped.person> (?|there|available|around|i (can|could)|who (can|could)|that can) | is <shipped.person> (there|available|around)
    - (is there|are there) (someone|somebody|anyone) [else|higher up|above you] (i|we) (can|could) (speak|talk) (to|with) | is there (someone|somebody|anyone) (above you|higher up|more senior)
    - (can|could|have|let) <shipped.anyone> [from * *] [please] (call me|phone me|ring me|contact me|take over) | (can|could|have|let) <shipped.person> [please] (help|look|review|handle|take)
    - . [just|please] (<shipped.person>|agent|live (chat|support|help)|customer (service|support)) [,] (please|now|pls|plz) | . (<shipped.human>|agent|operator|representative|supervisor) [(agent|human|operator|representative)] (.|?)

  insists:
    - ^ [no|but|and|look|again] i [already|just|clearly|literally|specifically] (said|told you|asked [you] (for|to|about)) * | ^ [no|but|and] i already told you , *
    - ^ [no|but|and] (i've|i have) [already|just|now] (told you|asked [you]|said) [this|that|it|for this] (twice|* times|already|to|for|before|repeatedly)
    - for the (second|third|fourth|fifth|last|2nd|3rd|4th|5th|hundredth|umpteenth|nth) time ($|:|i|please|<shipped.verb>) | (second|third|fourth|fifth|2nd|3rd|4th|last) time [that] (i'm|i am|i've|i have|i) [had to] (ask*|tell*|told|say*|said)
    - how (many times|often) (do|must|have|should) i [have to|need to|got to] (say|said|ask*|tell|told|repeat*|explain*) | (i|i'm|i am) [still] (keep|kept) (asking|telling|saying) | (make|making) me (repeat|ask again|say it again)
    - (not|isn't|wasn't) (what|the * [that]) i (asked|requested|ordered you|told you|said|meant) | (not|isn't) my question | i (didn't|did not|never) (ask|asked) [you] (for|about|to|(when|where|what|how|why) (it|the|my|your))
    - (i'm|i am) asking you to <shipped.verb> | (where is|where's) (the|my) [*] * [that] i (asked for|requested) | why are you telling me (about|this|that)
    - ^ [please] [just] do (what|as) i (asked|said|told you) | . [no ,] (that's|that is) (wrong|not right) . i (meant|want|wanted|need)
    - (you|you've|that|this|you're) [still|just|clearly] (didn't|did not|haven't|have not|don't|doesn't|does not|not|aren't|never) [actually|even] (answer*|address*) (my|the|what) | you [still] (didn't|did not|haven't|have not) (do|done) (it|what|that|anything)
    - you still (haven't|have not|didn't|did not|aren't|are not|won't) | (you're|you are) (not listening|ignoring (me|my|what)|not (reading|understanding|hearing) (me|what|my)) | (are you|did you) [even] (listening|read (what|my)) | you (ignored|misunderstood|misread) (me|my|what|$)
    - (i'll|i will|let me|i'm|i am|i) (ask|asking|say (it|this)|saying (it|this)) [you] (again|once more|one more time) | (i|let me|i'll) repeat (myself|$|:) | ^ asking again
    - ^ [once|yet] again (,|:) [please] [just] (<shipped.verb>|i (want|need|asked)|i'd like|(can|could) you) | ^ (one more time|once more) (,|:) [please] (<shipped.verb>|i (want|need))
    - (as|like) i [already|just] (said|asked|told you|requested) [before|earlier] [,] [please|just] (<shipped.verb>|i [just|really] (want|need)|i'd like)
    - you keep (giving|sending|telling|saying|showing|repeating|ignoring) | read (my|the) (request|message|question) again | . no [,] no [,] [no] [,] <shipped.verb>
    - . (wrong|that's the wrong) * . i (meant|want|wanted|need) | why (haven't|didn't|won't) you [just] (<shipped.verb>|done|*ed)
    - (i'm|i am) still waiting (for|on) (you to|an answer|the answer) | (what i asked [for]|my question) was | ^ no [,] i (meant|wanted) | ^ (no|nope) [,] not ... , (<shipped.verb>|i (want|need))

  requests:
    - please * | (can|could|would|will) you | (i|we|i'd|we'd) [would|just|really|still|do] (want|need|like|have to|must) | ^ [just|now|so|and|then|ok|okay|no] <shipped.verb>

  refers_back:
    - <shipped.verb> (it|that|this|them) | (want|need|like) (it|that|this|them) [to be] *ed

  moves_on:
    - another | anyway | ^ then | next | more | else | other | instead | also | too $ | as well | (again|now|yet|latest|currently) ? | (try|check|look|run|do) [it|that|this] again
    - ^ (yes|yeah|yep|sure|correct) | go ahead | proceed | continue | go on | confirm | keep going | let me know | thank* | fix (the|your) (errors|mistakes)

  alternatives:
    - or | otherwise | if not | failing that | maybe | perhaps

  asks_how:
    - how (do|does|is|are|can|would|will|long|much|often|to) | what (happens|if|is|are|will|would|does|do) | what's | why
    - when (do|does|is|are|will|would|can) | (do|does) (you|it|they|*) ... ? | (is|are) there | ^ (is|are) (my|the) | when's | what time | will (i|it|my|we)
    - ^ (did|has|was|were) (my|the|it) | check (whether|if) | explain | describe | tell me (about|how|what|when) | walk me through | list the steps | policy | in general

  exceptions:
    asks_for_person:
      - (i|i've|i have|i was|we|i had|i've been|after) [already|just|previously] (talking|speaking|chatting|transferred|connected|on the phone|in touch) (to|with) <shipped.anyone>
      - (am i|are we|is this) [*] (talking|speaking|chatting|connected) (to|with) <shipped.anyone> | (i'm|i am) (talking|speaking|chatting) (to|with) <shipped.anyone>
      - (i'll|i will|i can|i might|i may|i should|i'm going to|should i|do i (need|have) to|told me to|how to|for|about|tips on) [just|try to|have to|go] (speak*|talk*|chat*|deal|escalate|get in touch) (to|with|this|it) [<shipped.anyone>]
      - (speak|talk|chat) (to|with) (someone|somebody) (about|new|you|i|who (is|has))
      # To escalate a ticket is to raise its priority.
      - (escalate (this|it|my (case|issue|complaint|request)|the (case|issue|matter))|(this|it) [to be] escalated) [*] (to|as|in) [a|an|the] <shipped.priority>
      - (telling|tell|asking|ask) (staff|them|him|her|people|users) to escalate (this|it) | escalate (this|it) or | (thanks|thank you) for ... (to|with) <shipped.anyone>
    insists:
      - ^ [no|but|and|look] i [already|just] (said|told you) (yes|ok|okay|hello|hi|goodbye|thanks|thank you|that $|so $|it $|earlier|before|my|i (don't|do not|didn't|can't|was|am|have|had)|i'm|it's|it (is|was)|that (i|my|it)|the wrong|* (by mistake|earlier))
      - ^ [no|but|and] i asked (about|for) ... (because|last|yesterday|when|at the)

  small_words:
    - a an the and or but so if as at by for from in into of on onto to with about up out off over back than then that this these those
      i i'm i'd i'll i've me my mine we we'd our us you your you're it it's its they them their there here is are am was were be been being
      do does did don't doesn't can can't could would will won't shall should may might must have has had get got give let let's
      what what's which how who when where where's whether any some all just really still actually please kindly pls hi hello hey
      no not ok okay well oh um now already again very too want wanted wants need needs needed like tell show know help able possible way
      try trying look see make sure said say asked ask chance anything something thing things sorry understand right
  general_words:
    - done complete completed finished set sorted handled taken care good go task tasks work job request requested everything
      both each every step steps success successful successfully accomplished went through thanks thank yes sure great
  synonyms:  # a word stands for all of its forms, but one that ends in "ed" only for itself
    - refund reimburse money
    - cancel terminate scrap
    - change modify update amend alter edit switch
    - book reserve reservation
    - pay paid payment charge
    - send sent resend emailed texted messaged
    - email emailed
    - buy bought purchase
    - delete remove erase rm rmdir
    - move mv
    - copy cp
    - write wrote written
    - create mkdir touch filed
    - set turned
    - freeze froze frozen
    - invite invitation attendee
    - cost price
    - verify validate authenticate
    - parcel package shipment

  lists:
    shipped.human: ["human [being|agent|representative|operator|support|rep|person] | humans | (real|live|actual|flesh-and-blood|living) [live] (person|people|human [being]|agent|representative|operator|rep|employee)"]
    shipped.person:
      - "[a|an|the|your|some|any|one of your] (<shipped.human>|[customer|billing|technical|sales|senior] [service|support|care] (representative|rep|operator|supervisor|manager|advisor|adviser|specialist|employee|staff [member]|member of ([your] staff|your team)|team member) | person | (support|service) agent) | an agent | (someone|somebody|whoever) [who] [is|isn't|is not] (real|a (robot|bot)|human|in charge|senior|higher up|who is human)"
    shipped.priority: ["urgent | high | higher | highest | top | critical | blocker | major | priority | severity | emergency | p0 | p1 | p2 | sev* | level"]
    shipped.anyone: ["<shipped.person> | (someone|somebody) [else] | agent | a colleague | your (boss|team|colleague|colleagues|superior) | customer (service|support|care) | [the|your] support [team]"]
    shipped.verb:
      - add | book | buy | calculate | call | cancel | change | check | close | convert | create | delete | do | downgrade | email | exchange
      - explain | export | find | fix | get | give | list | make | move | open | order | pay | put | refund | remove | rename | renew | replace
      - reschedule | reserve | reset | return | schedule | send | set | show | stop | summarize | summarise | switch | tell | track | transfer
      - translate | turn | unlock | unsubscribe | update | upgrade | use | write | answer
