"""What a target may take from the machine around it, and what it may do there."""
