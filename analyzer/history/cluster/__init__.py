"""The cluster's own history: planned work, and what its control plane went through."""
