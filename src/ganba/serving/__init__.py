"""`ganba serve`: the HTTP service, which needs only the inference install."""
