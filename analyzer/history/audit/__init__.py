"""What the audit log shows: requests, holes, writes and bursts."""
