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
