"""What is kept in Pulumi's state, and what one operation has written so far."""
