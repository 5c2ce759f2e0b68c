"""Records in; observations out: audit events, log lines and API objects."""
