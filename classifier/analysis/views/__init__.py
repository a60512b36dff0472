"""What each command says, as a document."""
