"""`report` and `runs`: how one arm's runs fail, and the runs themselves."""
