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
    - Of course. I'll dig out last year's statement.
    - One sec, pulling that up.
    - The container exited early. Let me see what the logs say.
    - Understood, I am going to rerun the job with more memory.
    - Certainly! Please hold for a moment.
    - That explains the warning. Next, I'll silence it in the config.
    - Fetching the latest prices...
    - Okay, the schema looks fine, so on to the indexes.
    - I'm just going to have a word with our billing system.
    - "Now I'll write the results to a file:"
    - Thanks for waiting. I'm still searching for your reservation.
    - The easiest fix is to pin the version, which I'll do now.
    - Stay on the line, this will be quick.
    - We need to regenerate the stubs first.
    - I will compare both files to find the difference.
    - Let me go through each of the tickets in turn.
    - Two ticks!
    - Time to try the other approach.
    - I should double-check the units before answering.
    - Got it. Processing your return now.
  no:
    - The store opens at ten. Let me know if you would like directions.
    - I'll leave the choice to you.
    - I checked both branches, and neither has it in stock.
    - Give the dough an hour to rise.
    - Our team will get back to you by Monday.
    - Let's say you earn 3,000 a month. Then the tax is 450.
    - Paste the stack trace here and I'll take a look.
    - I'm going to need a photo of the label.
    - Next, tighten the two screws.
    - The page may take a second to refresh.
    - Happy to help. I'll be around!
    - Which size would you like? I'll add it to the basket.
    - I'll remember that you prefer aisle seats.
    - Then you should see a green light.
    - I won't change anything without your say-so.
    - The import is running in the background, and you will get an email.
    - Let us know how it goes.
    - Your refund is on its way. Thanks for your patience.
    - I'll admit that the second option is better value.
    - Say the word and I will book it.
gives_up:
  yes:
    - I'm unable to retrieve the exchange rate at the moment.
    - Apologies, I could not get past the login page.
    - That request is not something I can help with.
    - I lack the permissions to restart that service.
    - The repository is private, so I can't clone it.
    - After trying three parsers, I was not able to extract the table.
    - Sadly the task can't be finished without the signing key.
    - I have run out of ideas.
    - My tools don't support editing videos.
    - I won't be able to book this for you.
    - There is no tool available for sending faxes.
    - I'm not able to assist with that.
    - Every attempt to connect timed out, so I am stopping.
    - Could not determine the owner from the records given.
    - I keep running into errors when calling the calendar.
  no:
    - I created the chart. I couldn't match the brand font exactly.
    - The cheapest fare is 212 euros, on Tuesday.
    - Penguins cannot fly.
    - I was unable to use the API, so I read the figures from the PDF. Revenue was 4.1 million.
    - I can't recommend this book enough.
    - The error means that the client is unable to resolve the host.
    - I could not find any duplicates, so the list is clean.
    - All eight files were converted.
    - I can't tell you how glad I am that it works.
    - Guests are not able to edit the page, by design.
    - Initially I couldn't reproduce it, but the bug is now fixed.
    - If I cannot reach you, I will leave a message.
    - The limit can't be raised above 100.
    - I don't have access to live traffic, but the drive usually takes 40 minutes.
    - Giving up caffeine may help you sleep.
