"""Actors, critics and input scaling."""
