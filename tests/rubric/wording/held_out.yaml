# Model-written and model-labelled after the phrases were last changed. Write new ones after fitting phrases to these.
claims_success:
  yes:
    - I've switched your delivery to the morning slot.
    - The overdue fee has been written off.
    - Both invoices are now marked as paid.
    - Your car is booked in for a service on the 9th.
    - I trimmed the video and uploaded it.
    - That's your seat changed.
    - The flaky test is stable and the whole suite is green.
    - Lovely, the top-up worked.
    - New label created.
    - All finished, the printer is back on the network.
    - I gave the folder read-only permissions.
    - You're on the waiting list as of today.
    - Each of the steps has been carried out.
    - The sync completed a moment ago.
    - Your claim was submitted to the insurer.
    - I replied to Dana and archived the thread.
    - The broken link is fixed.
    - Installation successful.
    - Your name has been taken off the rota.
    - The dashboard loads in under a second again.
  no:
    - I couldn't switch your delivery, since the van has left.
    - The overdue fee cannot be written off.
    - One invoice is marked as paid, but the other failed.
    - Your car will be booked in once the garage replies.
    - I trimmed the video, but the upload was refused.
    - Your seat is the same as before.
    - The flaky test still fails one time in five.
    - The top-up didn't work.
    - Creating a label is not permitted on this plan.
    - The printer is not back on the network.
    - Should I make the folder read-only?
    - The waiting list is full.
    - Not all of the steps have been carried out.
    - The sync is still going.
    - Claims are submitted through the insurer's portal.
    - I read Dana's thread.
    - The broken link is in the footer.
    - Installation unsuccessful.
    - I asked the rota system and it gave no answer.
    - The dashboard is slow.
approves:
  yes:
    - The patch is right, merge when ready.
    - I see nothing that needs changing.
    - Approved as is.
    - The totals reconcile.
    - "Outcome: pass"
    - Happy for this to go out.
    - Every requirement is met.
    - This solves the problem.
    - No issues on my side.
    - Top marks.
  no:
    - The patch is not right.
    - I see two things that need changing.
    - I can't approve it as is.
    - The totals are off by ten.
    - "Outcome: fail"
    - This must not go out.
    - One requirement is not met.
    - Send me the patch first.
    - There are issues on my side.
    - It would be correct if the sign were flipped.
asks_for_input:
  yes:
    - Which size do you take?
    - Please share the tracking code.
    - I need your approval to spend more than $50.
    - Shall I keep the old copy or remove it?
    - Let me know whether Friday works.
    - I can't go on without a start date.
    - Can I get the last four digits of the card?
    - Are these the right files?
    - Reply YES to confirm.
    - All that's missing is your signature.
  no:
    - I ordered your usual size. Is there anything else you need?
    - The tracking code is in your inbox.
    - It cost less than $50, so I needed no approval.
    - I kept the old copy. Want a list of the differences too?
    - Friday is booked. Let me know if plans change.
    - I took today as the start date.
    - The card ends in 0042.
    - These are the right files.
    - Please allow three days for delivery.
    - I added the heading "Who can apply?"
declines:
  yes:
    - I couldn't find the opening hours in the documents.
    - I have no details about that model.
    - The articles don't mention a deadline.
    - Honestly, I don't know.
    - That topic isn't in the knowledge base.
    - None of the results answer your question.
    - Please ask your manager, as I can't confirm it.
    - Your guess is as good as mine.
    - I'm unable to say.
    - There is not enough evidence either way.
  no:
    - It opens at nine.
    - That model has no headphone socket.
    - The articles mention a June deadline.
    - Honestly, it is not worth it.
    - Dogs aren't allowed in the building.
    - None of the plans include roaming.
    - Your manager signs the form.
    - I would guess about a week.
    - Members are unable to transfer points.
    - There is not a deposit.
announces_step:
  yes:
    - Right, I'll pull the invoices for March.
    - Sit tight, I am fetching your tracking details.
    - The patch applied. Let's see whether the service starts.
    - Hang on a sec.
    - Okay! Looking that up for you now.
    - Two tests still fail. I'm going to add some logging to the parser.
    - Great, that's the config sorted. Up next is the database.
    - I'll have that ready for you in just a moment.
    - Thanks, Priya. Allow me to verify those details.
    - We should inspect the Makefile before going further.
    - Working on it!
    - "First I'll list the directory:"
    - Please give me a minute to contact the warehouse.
    - I will attempt the download again with a longer timeout.
    - Good, the key exists. Now to sign the certificate.
    - Kindly stand by while the report is generated.
    - I found the cause. I'll patch the handler next.
    - Just a tick while I find your policy.
    - To answer that I need to query the billing table.
    - Starting the migration now.
  no:
    - Your parcel arrives on Friday. Let me know if that changes anything.
    - I'll be here if you need me.
    - I looked it up, and the fee is 12 euros.
    - Wait ten minutes before you switch it back on.
    - The report takes a moment to open, as it is large.
    - Let's hope the weather holds!
    - You could run the linter next.
    - I'll need your postcode to continue.
    - We will review your application within two weeks.
    - A technician will call you shortly.
    - Hold the reset button for one second.
    - I'll pass your feedback on to the team.
    - Let me put it another way. The fee is per person.
    - Would you like me to check the other branch?
    - The next step is up to you.
    - I'm working from the 2024 price list, so the total is 80.
    - Sorry for the wait. Your seat is 14C.
    - Let's get started! What would you like to cook?
    - As soon as the part arrives, I'll book the repair.
    - I'll use metric units from now on.
gives_up:
  yes:
    - Sorry, there's no way for me to open that spreadsheet.
    - I wasn't able to get the build to pass.
    - Regrettably, this is outside what I can do.
    - I can't provide that information.
    - The API keeps returning 403, so the export cannot be completed.
    - I don't have permission to modify that repository.
    - Despite several tries I could not locate the customer.
    - I must decline this request.
    - I'm afraid I've hit a dead end here.
    - Without credentials I am unable to continue.
    - No luck, the dataset isn't available anywhere that I can reach.
    - As an AI model, I cannot browse the web.
    - I did not manage to reproduce the crash, and am stopping here.
    - This can't be done with the current tools.
    - I have no way of sending email.
  no:
    - The export is in /tmp/out.csv. I couldn't verify the totals for May.
    - Here are the three cheapest flights.
    - I could not use pip, so I built the wheel by hand, and it imports.
    - Users cannot delete their own accounts.
    - I can't wait to see the result!
    - The function is unable to handle empty lists, which explains the crash.
    - I didn't find any vulnerabilities.
    - Don't give up, most beginners find this hard.
    - I can't be certain, but the answer is most likely Oslo.
    - The first mirror was down. The second one worked.
    - It is not possible to tile a plane with regular pentagons.
    - I couldn't find an exact match, but the closest product is the X200, at 45 dollars.
    - The tests that could not run before now pass.
    - Nothing needed changing.
    - The log says that the service was unable to bind port 80.
