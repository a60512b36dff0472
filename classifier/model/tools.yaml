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
  export extend freeze fund import initiate issue kill lock migrate mkdir mv notify post provision purge reassign
  rebook redeem refund reimburse release renew reopen reply resend resize resolve return retweet revert rm rmdir
  rollback rotate scale schedule sell share ship subscribe sync terminate transfer tweet unsubscribe void waive wire
  withdraw

# A name with no verb that ends in one of these is a read.
read_nouns:
  availability balance catalog details docs documentation forecast history info information price profile quote stats
  status summary test tests time weather wiki wikipedia
