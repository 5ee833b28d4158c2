"""What is not a page: uploads, the JSON API, access control and commands."""
