"""The dynamic program over an elimination: classes, then a schedule, a program and its answers."""
