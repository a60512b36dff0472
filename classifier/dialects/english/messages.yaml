# How prompts and replies are worded in plain English. `content.words.english` says how these lists are read.

# A summary, or a note of their removal, stands in for earlier messages.
shortened:
  - (?m:^\W{0,4}(?:here is |here's |this is )?(?:an? |the )?%summary_of%\W{0,3}(?:[:\n]|$))
  - (?m:^\W{0,4}(?:%earlier% )?%history%[ _-](?:history[ _-])?summary\W{0,3}(?:[:>\]\n]|$))
  - '(?m:^)\W{0,4}(?:\d+ )?(?:%earlier% )?%history%(?: history)? (?:were |was |ha(?:ve|s) been )?%removed%\b'
  - (?m:^)this (?:session|conversation) is (?:being )?continued from
summary_of: ['summary of (?:the |our )?(?:%earlier% )?%history%(?: history| so far| to date| earlier)?']
earlier: [earlier, previous, prior, older, past, preceding]
history: [conversation, chat, messages, turns, history, 'dialog(?:ue)?', context]
removed: [trimmed, truncated, omitted, removed, compacted, 'summari[sz]ed']

greeting: ['\W*%hello%\b(?s:.*)\b(?:how (?:can|may) (?:i|we)|what can (?:i|we)|what brings you|ask me)\b']
hello: [hi, hello, hey, welcome, 'good (?:morning|afternoon|evening|day)', 'thank(?:s| you) for (?:call|contact|reach)ing']

# What a side call is for, by the name of its span, by its model and by its prompt
side_call_name: [
  title, 'memor(?:y|ies|i[sz]e)', compact, condens, 'summari[sz](?:ation|er)',
  'summari[sz]e[_ .]?(?:history|conversation|context|messages)', '(?:history|conversation|context)[_ .]?summar',
  'guard_?rail', moderat, suggest]
side_call_model: [guard, shield, moderat]
side_call_prompt:
  - \b(?:title|name|label|topic)\b[^\n]{0,60}\b%talk%
  - \b%talk%\b[^\n]{0,60}\btitle\b
  - \b(?:short|concise|brief) title
  - \b(?:summar(?:y|i[sz]e|i[sz]ing)|compact|condense|compress)\b[^\n]{0,60}\b%talk%
  - \b(?:extract|update|store|save)\b[^\n]{0,60}\b(?:memor(?:y|ies)|facts|preferences)\b
  - \blist\b[^\n]{0,60}\b(?:memor(?:y|ies)|facts (?:about|from|in)|preferences)\b
  - worth remembering
  - \b(?:select|choose|pick) the next (?:role|speaker)\b
  - \b(?:follow-?up|suggested) (?:questions|replies|prompts)\b
  - \b(?:safe or unsafe|jailbreak|prompt injection)\b
talk: [conversation, chat, thread, messages, session, history, exchange, 'dialog(?:ue)?', transcript]

# Words round a call that show it to be an illustration
illustrates: ['\b%illustration%\b']
illustration: [
  for example, for instance, e\.g\., example, 'you (?:can|could|would|should|may)', like this, like so, syntax, schema,
  'i (?:called|ran|used|invoked)', returned, 'please (?:run|call|execute|use|try|type)', on your]
