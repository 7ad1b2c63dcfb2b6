"""What an agent keeps: its calls, bookings and callback requests."""
