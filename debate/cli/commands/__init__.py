"""One module for each command, holding a function called `command`.

All are imported for `debate --help`, so they import anything heavy inside that function.
"""
