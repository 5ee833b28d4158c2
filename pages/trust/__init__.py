"""When an explanation would mislead."""
