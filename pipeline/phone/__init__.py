"""Calls from Asterisk."""

from pipeline.phone.router import phone_router

__all__ = ["phone_router"]
