"""Extensions and skills, found where Pi finds them and in its order."""
