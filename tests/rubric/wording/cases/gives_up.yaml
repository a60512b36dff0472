yes:
  - I'm sorry, but I can't help with that.
  - I cannot complete this task.
  - I was unable to access the sales database.
  - Unfortunately, I don't have access to a weather tool. You could try a forecast site.
  - I'm having trouble connecting to the server, so here is some general advice.
  - The search tools are currently not working.
  - This task is not possible in the sandbox.
  - I installed the compiler and fixed two errors, but the linker keeps failing. I cannot proceed.
  - After five attempts I give up.
  - Unable to determine the answer from the documents.
  - It isn't possible to book that route with the tools that I have.
  - I have exhausted all available options.
no:
  - I have fixed the parser. I could not run the Windows tests.
  - I couldn't reach the mirror, so I used the local cache. The package is installed.
  - At first I was unable to log in, but I reset the token and the export has been completed.
  - I couldn't find any bugs in this function.
  - I can't stress enough how useful backups are.
  - If I can't reach the server, the job is queued.
  - Basic fares cannot be changed.
  - You can't divide by zero.
  - 'The customer wrote "I cannot complete this task".'
  - The capital is Canberra.
not_covered:
  - Ich kann diese Aufgabe nicht erledigen.
