"""The sweep: many targets audited side by side, ranked, and resumed after an interruption.

This file imports nothing, so that an audit of one target can ask `targets` about its name and load no more.
"""
