"""Blind policies: small programs from a prompt to an answer. They never see the reference."""
