"""The ten stages, in their fixed order. Each is recorded as it ends, and is never taken twice."""
