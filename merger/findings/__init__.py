"""What a target of either language says of its search: findings and coverage."""
