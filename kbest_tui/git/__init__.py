"""Private checkouts, and the patches that go into and come out of them.

The user's repository is only read, except by `landing`.
"""
