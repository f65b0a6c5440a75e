"""Support vector machines, transductive and supervised."""
