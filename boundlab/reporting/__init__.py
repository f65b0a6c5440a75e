"""Figures and tables from results. Nothing is computed here."""
