# The words by which a tool's name says what it does.

# The first of these in a name decides its kind.
verbs:
  read:
    analyse analyze browse can cat check compare count describe detect diagnose does download estimate exists explore
    fetch filter find get glob grep has inspect is list load locate look lookup ls peek ping poll preview probe query
    read recall recommend retrieve scan scrape search show summarise summarize track translate validate verify view
    websearch whoami
  write:
    activate add adjust append apply approve archive assign block book buy cancel change charge clear close commit
    copy create deactivate delete deploy disable disconnect drop edit enable exchange forward grant insert install
    invite make mark merge modify move patch pay place publish purchase push put reboot register reject remove rename
    replace reschedule reserve reset restart restore resume revoke save send set submit suspend toggle unlock update
    upgrade upload upsert write
  neither: calculate calculator compute convert done sequentialthinking sleep think thinking todo wait

# Writes too. Many are also nouns, as in `refund_status`, so they count only in a name that has no other sign.
weak_verbs:
  accept allocate attach ban capture contact cp decline deny deposit destroy dispatch downgrade enrol enroll escalate
  export extend freeze fund import initiate invite issue kill lock migrate mkdir mv notify post provision purge reassign
  rebook redeem refund reimburse release renew reopen reply resend resize resolve return retweet revert rm rmdir
  rollback rotate scale schedule sell share ship subscribe sync terminate transfer tweet unsubscribe void waive wire
  withdraw

# These are verbs only at the start of a name that ends in a record, as in `log_expense`, and not in `git_log`.
leading_verbs: complete file log open order raise record request trigger
records:
  absence account activity bug build call case claim complaint defect deploy deployment dispute expense hours incident
  issue item job leave off payment pipeline request task ticket workflow

# A name with no verb that ends in one of these is a read.
read_nouns:
  availability balance catalog details docs documentation forecast history info information price profile quote stats
  status summary test tests time weather wiki wikipedia

# What a claim may say of a tool that is named with another word of the group: "I filed the bug" of `create_issue`.
alike_verbs:
  - add append book create insert log make open order place raise record register reschedule save schedule set submit write
  - adjust assign change edit mark modify move patch raise rename reschedule set update upgrade
  - cancel clear delete drop revoke unsubscribe
  - forward invite notify post reply send share
  - block deactivate disable freeze lock suspend
  - buy order
  - pay send transfer wire
  - close complete resolve
  - deploy publish release
alike_nouns:
  - bug case defect incident issue ticket
  - appointment calendar call demo event interview meeting session visit
  - alarm reminder timer
  - email mail message
  - dm message slack sms telegram text whatsapp
  - item list task todo
  - csv file json md txt yaml yml
  - account address customer phone profile user
  - card method
  - basket bag cart
  - contact lead
  - absence holiday leave pto sick vacation
  - booking reservation
  - pr pull

# No reply can do these by its words alone, so a claim of one needs no object.
outward_verbs: book buy charge deploy invite notify pay refund reschedule transfer unsubscribe wire
# A reply may do these by its words alone.
wordy_verbs:
  add adjust append apply change convert create delete format generate insert make merge move put rename replace set write
# A reply may hold these itself.
texts:
  agenda answer bio caption checklist code copy description draft email essay greeting itinerary letter line list message
  note outline paragraph plan poem post query reply response script sentence story summary template text title tone
  version wording ad announcement article budget comparison function guide headline intro menu proposal recipe
  resume schedule section speech subject translation
numbered: booking case invoice issue order pr pull ticket
taking_verbs: add apply book buy order place purchase redeem refund reschedule reserve schedule upgrade
# A tool that ends in one of these changes only that part of a thing.
parts: attachment comment label note reminder tag
deciding_verbs: accept approve cancel close decline deny reject withdraw
# These leave the action to a noun, as in "I have issued a refund".
light_verbs: apply create initiate issue make place process put send set submit
# An edit of a file, or a field of a call, may do any of these.
putting_verbs: add append apply change create edit insert modify patch put replace save set update upsert write
undoing_verbs: cancel clear close delete drop remove reset revert revoke rm rollback void
# These say little without their object.
vague_verbs:
  add apply change create do edit execute initiate issue make mark modify perform place process put request run send
  set start submit update write

# The words of arguments' keys
target_keys:
  id ids uuid path file filename folder dir directory url uri name email to recipient recipients key number sku ref
  source destination branch channel agent subagent coworker
no_target_keys:
  token secret password session request idempotency api page cursor query q sql text content body message code command
  prompt description note reason task old new pattern keyword keywords search term expression input thought patch diff
content_keys: content text body message description note query string path file filename url
address_keys: to recipient recipients receiver phone account wallet channel assignee
address_qualifiers: number address destination source from target user
# The caller makes such an id up, or knows it as a constant.
own_id_keys:
  new idempotency request client correlation trace session dedup model color timezone voice locale language currency
  type priority status region
