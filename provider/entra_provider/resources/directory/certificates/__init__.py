"""Certificates of applications and service principals."""
