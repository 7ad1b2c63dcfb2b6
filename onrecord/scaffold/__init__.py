"""`onrecord init`: from an owner's files to a working agent."""
