"""Log lines, requests and Events in time order. It reads the input once, and keeps what it gathers on disk."""
